"""This leoflow and an earlier one, side by side on real repositories."""

from __future__ import annotations

import itertools
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from measure import LEOFLOW, Command, environment_in, medians
from ratios import Ratio
from repositories import LIBSYS, PUBLIC_DATASETS, QUEFAIRE, Repository, git

# A stranger's DAG file can call out as it is imported.
_OFFLINE = ["unshare", "--net", "--map-root-user"]
# Some files of these repositories have errors.
_FINISHED = (0, 1)
_COMPILE_BYTECODE = """\
import compileall, pathlib, sysconfig, leoflow_compiler

for folder in {sysconfig.get_path("purelib"), pathlib.Path(leoflow_compiler.__file__).parents[1]}:
    compileall.compile_dir(folder, quiet=2)
"""


@dataclass
class Comparison:
    """Each version works in a copy of its own, with a cache of its own."""

    scratch: Path
    checkouts: Path
    revision: str
    # The earlier version's command, if it is installed already.
    installed: str | None
    rounds: int

    def check(self) -> Iterator[Ratio]:
        for repository in (LIBSYS, QUEFAIRE):
            commands = self._commands(repository, "check")
            for command in commands:
                command.before = partial(_empty_cache, command)
            times = medians(commands, self.rounds, warm_up=False)
            notes = self._summaries(commands, "Checked ")
            yield Ratio(f"Cold `check` of {repository.name}", self.revision, *times, target=3, notes=notes)

    def diff(self) -> Iterator[Ratio]:
        for repository in (LIBSYS, QUEFAIRE):
            commands = self._commands(repository, "diff", "--git", "HEAD")
            for command in commands:
                command.before = partial(_edit, command.folder, repository, itertools.count(2))
            # The round to warm up fills the cache, and each round edits the file anew.
            times = medians(commands, self.rounds)
            for command in commands:
                if "→" not in command.output:
                    command.fail()
            work = f"`diff --git` of {repository.name}, one file edited"
            yield Ratio(work, self.revision, *times, target=5)

    def fix(self) -> Iterator[Ratio]:
        commands = self._commands(PUBLIC_DATASETS, "fix")
        for command in commands:
            command.before = partial(_start_over, command)
        times = medians(commands, self.rounds, warm_up=False)
        notes = self._summaries(commands, "Rewrote ")
        yield Ratio(f"`fix` of {PUBLIC_DATASETS.name}", self.revision, *times, target=5, notes=notes)

    @cached_property
    def _earlier(self) -> str:
        if self.installed:
            command = Path(self.installed).absolute()
        else:
            command = _built(self.revision, self.scratch / "earlier")
        subprocess.run([command.resolve().with_name("python"), "-c", _COMPILE_BYTECODE], check=True)
        return str(command)

    def _commands(self, repository: Repository, *words: str) -> list[Command]:
        """This version's, and the earlier one's."""
        sides = [
            ("now", LEOFLOW, repository.settings),
            ("then", self._earlier, repository.earlier_settings),
        ]
        commands = []
        for side, leoflow, settings in sides:
            home = self.scratch / f"{words[0]}-{repository.folder}-{side}"
            folder = repository.copy(self.checkouts, home / repository.folder, settings)
            command = Command([*_OFFLINE, leoflow, *words], folder, environment_in(home), statuses=_FINISHED)
            commands.append(command)
        return commands

    def _summaries(self, commands: Sequence[Command], opening: str) -> list[str]:
        """The last line that each printed, which counts the files that it worked on."""
        summaries = []
        for side, command in zip(("now", f"at {self.revision}"), commands, strict=True):
            last = command.output.rstrip().rpartition("\n")[2]
            if not last.startswith(opening):
                command.fail()
            summaries.append(f"{side}, {last}")
        return summaries


def _built(revision: str, environment: Path) -> Path:
    uv = Path(sys.executable).with_name("uv")
    repository = Path(__file__).resolve().parent.parent
    source = f"git+{repository.as_uri()}@{git(repository, 'rev-parse', f'{revision}^{{commit}}')}"
    subprocess.run([uv, "venv", "--quiet", "--python", sys.executable, environment], check=True)
    subprocess.run([uv, "pip", "install", "--quiet", "--python", environment, source], check=True)
    return environment / "bin/leoflow"


def _empty_cache(command: Command) -> None:
    shutil.rmtree(command.environment["LEOFLOW_CACHE_DIR"], ignore_errors=True)


def _edit(folder: Path, repository: Repository, numbers: Iterator[int]) -> None:
    git(folder, "checkout", "--quiet", "--", repository.edited_file)
    path, old = folder / repository.edited_file, repository.edited_text
    path.write_text(path.read_text().replace(old, f"{old}{next(numbers)}"))


def _start_over(command: Command) -> None:
    _empty_cache(command)
    git(command.folder, "checkout", "--quiet", "--", "*.py")
