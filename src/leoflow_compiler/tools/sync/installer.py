"""uv, set up with a project's indexes and pins."""

from __future__ import annotations

import os
import re
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from packaging.requirements import Requirement
from uv import find_uv_bin

from leoflow_compiler.project.dependencies.declared import Declared
from leoflow_compiler.project.dependencies.indexes import as_toml
from leoflow_compiler.project.dependencies.installation import with_credentials
from leoflow_compiler.project.dependencies.stated import Stated

_LOGIN = re.compile(r"(?<=://)[^/\s]*@")
_QUERY = re.compile(r"(://[^\s?]*)\?[^\s`)]*")
_BUILD_HELP = "If a package has no wheel, `leoflow sync --build` builds it, which runs its code."


class NotFetched(Exception):
    """Its text says what is missing, and why."""


@dataclass(frozen=True)
class Installer:
    stated: Stated
    declared: Declared
    may_build: bool = False

    def install(
        self,
        requirements: Sequence[Requirement],
        options: Sequence[str],
        *,
        pinned: bool = True,
        excluded: Iterable[str] = (),
    ) -> None:
        """Through a pyproject.toml, which can tie a package to an index and keeps logins out of `ps`."""
        with tempfile.TemporaryDirectory(prefix="leoflow-sync-") as folder:
            Path(folder, "pyproject.toml").write_text(self._manifest(requirements), encoding="utf-8")
            Path(folder, "excluded.txt").write_text("\n".join(excluded), encoding="utf-8")
            arguments = ["pip", "install", "-r", "pyproject.toml", "--excludes", "excluded.txt", *options]
            if pinned:
                lines = [with_credentials(each, self.stated) for each in self.declared.constraints]
                lines += [f"-c {os.path.expandvars(url)}" for url in self.declared.constraint_urls]
                Path(folder, "constraints.txt").write_text("\n".join(lines), encoding="utf-8")
                arguments += ["-c", "constraints.txt"]
            if not self.may_build:
                arguments.append("--no-build")
            try:
                run_uv(*arguments, cwd=folder)
            except NotFetched as error:
                if not self.may_build and re.search(r"[Bb]uilding|no usable wheels", str(error)):
                    raise NotFetched(f"{error}\n{_BUILD_HELP}") from None
                raise

    def _manifest(self, requirements: Sequence[Requirement]) -> str:
        listed = as_toml([os.path.expandvars(with_credentials(each, self.stated)) for each in requirements])
        project = f'[project]\nname = "leoflow-sync"\nversion = "0"\ndependencies = {listed}\n'
        return project + self.declared.indexes.as_uv_settings()


def run_uv(*arguments: str, cwd: str) -> str:
    finished = subprocess.run(
        [find_uv_bin(), "--quiet", "--color=never", "--no-python-downloads", *arguments],
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        env={**os.environ, "UV_NO_WRAP": "1"},
        check=False,
    )
    if finished.returncode:
        raise NotFetched(_QUERY.sub(r"\1", _LOGIN.sub("", finished.stderr.strip())))
    return finished.stdout.strip()
