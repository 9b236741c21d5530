"""The files that a commit deletes or renames. pre-commit doesn't pass their names to a hook."""

from __future__ import annotations

import os
import subprocess

from leoflow_compiler.core.paths import folders_up_from, work_tree_of

_LIST_DELETED = ("git", "diff", "--name-only", "-z", "--no-renames", "--no-relative", "--diff-filter=D")


def deleted_paths() -> list[str]:
    """Absolute, along with the folders that went with them."""
    top = work_tree_of(os.getcwd())
    if top is None:
        return []
    # `pre-commit run --from-ref` and the pre-push stage set these.
    start, end = os.environ.get("PRE_COMMIT_FROM_REF"), os.environ.get("PRE_COMMIT_TO_REF")
    change = ["--end-of-options", f"{start}...{end}"] if start and end else ["--cached"]
    listed = subprocess.run([*_LIST_DELETED, *change, "--"], capture_output=True).stdout
    paths = []
    for name in filter(None, listed.split(b"\0")):
        file = os.path.join(top, os.fsdecode(name))
        paths.append(file)
        paths += [folder for folder in folders_up_from(os.path.dirname(file)) if not os.path.isdir(folder)]
    return paths
