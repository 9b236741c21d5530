"""uv, set up with a project's indexes and pins."""

from __future__ import annotations

import json
import os
import re
import subprocess
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from packaging.requirements import Requirement
from uv import find_uv_bin

from leoflow_compiler.project.dependencies.declared import Declared
from leoflow_compiler.project.dependencies.indexes import Index, Indexes, as_url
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
        """Through files and the environment, which keep logins out of the process list."""
        indexes = self.stated.indexes
        links = Indexes(links=indexes.links, only_links=indexes.only_links)
        texts = {
            "pyproject.toml": self._manifest(requirements),
            "links.txt": "\n".join(links.as_pip_options()),
            "constraints.txt": self._constraints() if pinned else "",
            "excluded.txt": "\n".join(excluded),
        }
        arguments = ["-r", "pyproject.toml", "-r", "links.txt", "-c", "constraints.txt"]
        arguments += ["--excludes", "excluded.txt", *options]
        if not self.may_build:
            arguments.append("--no-build")
        with tempfile.TemporaryDirectory(prefix="leoflow-sync-") as folder:
            for name, text in texts.items():
                Path(folder, name).write_text(text, encoding="utf-8")
            try:
                run_uv("pip", "install", *arguments, cwd=folder, variables=_variables_for(indexes))
            except NotFetched as error:
                if not self.may_build and re.search(r"[Bb]uilding|no usable wheels", str(error)):
                    raise NotFetched(f"{error}\n{_BUILD_HELP}") from None
                raise

    def _constraints(self) -> str:
        lines = [with_credentials(each, self.stated) for each in self.declared.constraints]
        lines += [f"-c {url}" for url in self.declared.constraint_urls]
        return "\n".join(lines)

    def _manifest(self, requirements: Sequence[Requirement]) -> str:
        """Only a pyproject.toml can tie a package to an index."""
        indexes = self.stated.indexes
        listed = [os.path.expandvars(with_credentials(each, self.stated)) for each in requirements]
        lines = ["[project]", 'name = "leoflow-sync"', 'version = "0"', f"dependencies = {_as_toml(listed)}"]
        sources = ["[tool.uv.sources]"]
        for index in indexes.listed:
            if packages := [package for package, name in indexes.by_package.items() if name == index.name]:
                name = _as_toml(index.name)
                lines += ["[[tool.uv.index]]", f"name = {name}", f"url = {_as_toml(_address_of(index))}"]
                lines.append("explicit = true")
                sources += [f"{_as_toml(package)} = {{ index = {name} }}" for package in packages]
        return "\n".join([*lines, *sources])


def _as_toml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _address_of(index: Index) -> str:
    return as_url(os.path.expandvars(index.url))


def _variables_for(indexes: Indexes) -> dict[str, str]:
    """They win over the machine's own settings for uv. An index's name selects its login there."""
    variables = {}
    extra = []
    for index in indexes.listed:
        address = f"{index.name}={_address_of(index)}" if index.name else _address_of(index)
        if index.role == "default":
            variables["UV_DEFAULT_INDEX"] = address
        elif index.role == "extra":
            extra.append(address)
    if extra:
        variables["UV_INDEX"] = " ".join([*extra, *os.environ.get("UV_INDEX", "").split()])
    return variables


def run_uv(*arguments: str, cwd: str, variables: Mapping[str, str] | None = None) -> None:
    finished = subprocess.run(
        [find_uv_bin(), "--quiet", "--color=never", "--no-python-downloads", *arguments],
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        env={**os.environ, **(variables or {}), "UV_NO_WRAP": "1"},
        check=False,
    )
    if finished.returncode:
        raise NotFetched(_QUERY.sub(r"\1", _LOGIN.sub("", finished.stderr.strip())))
