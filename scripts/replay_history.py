"""Replays a repository's last commits, and says for each what the golden files and `diff` make of it.

See docs/diff.md. The DAG files really run, so start this without a network, under `unshare -n`.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from leoflow_compiler.project.config.model import Options
from leoflow_compiler.tools.diff import text_view
from leoflow_compiler.tools.diff.compare import compare
from leoflow_compiler.tools.diff.sides import Side, compile_side

OPTIONS = Options(features=("deferrable", "dynamic-mapping"), ignore=("undeclared-import",))
ROW = "{:<10}{:>6}{:>8}{:>6}{:>10}{:>14}  {}"


def git(folder: Path, *arguments: str) -> str:
    return subprocess.run(["git", *arguments], cwd=folder, check=True, capture_output=True, text=True).stdout


def compiled(clone: Path, commit: str) -> Side:
    """With the settings that `leoflow init` proposed for the last commit."""
    git(clone, "checkout", "--quiet", commit)
    return compile_side([str(clone)], OPTIONS, anchor=str(clone))


def moved_artifacts(old: Side, new: Side) -> int:
    ids = old.dags.keys() | new.dags.keys()
    return sum(repr(old.dags.get(one)) != repr(new.dags.get(one)) for one in ids)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("last", help="the last commit to replay")
    parser.add_argument("count", type=int, help="how many commits, along first parents")
    parser.add_argument("--diffs", type=Path, help="write each commit's diff into this folder")
    given = parser.parse_args()
    log = git(given.repository, "log", "--first-parent", f"-{given.count + 1}", "--format=%H %s", given.last)
    commits = [line.partition(" ") for line in reversed(log.splitlines())]
    with tempfile.TemporaryDirectory(prefix="leoflow-replay-") as scratch:
        # Two clones take turns, so that each tree is compiled once and the cache serves what didn't change.
        clones = [Path(os.path.realpath(scratch), side, "project") for side in "ab"]
        for clone in clones:
            git(
                Path.cwd(), "clone", "--quiet", "--shared", "--no-checkout", str(given.repository), str(clone)
            )
        git(clones[0], "checkout", "--quiet", commits[-1][0])
        init = [sys.executable, "-m", "leoflow_compiler", "init", "--no-hook", "--no-workflow", "--no-sync"]
        subprocess.run(init, cwd=clones[0], check=True, stdout=subprocess.DEVNULL)
        for made in clones[0].glob("leoflow*"):
            (clones[1] / made.name).write_bytes(made.read_bytes())
        print(ROW.format("Commit", "DAGs", "golden", "diff", "untraced", "not compared", "Subject"))
        old = compiled(clones[0], commits[0][0])
        for number, (commit, _, subject) in enumerate(commits[1:], 1):
            new = compiled(clones[number % 2], commit)
            diff = compare(old, new)
            counts = moved_artifacts(old, new), len(diff.pairs), len(diff.untraced), len(diff.not_compared)
            print(ROW.format(commit[:8], len(new.dags), *counts, subject[:60]), flush=True)
            if given.diffs:
                given.diffs.mkdir(parents=True, exist_ok=True)
                with open(given.diffs / f"{commit[:8]}.txt", "w", encoding="utf-8") as file:
                    text_view.write(diff, file)
            old = new
    return 0


if __name__ == "__main__":
    sys.exit(main())
