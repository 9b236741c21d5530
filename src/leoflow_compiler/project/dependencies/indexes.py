"""Where a project gets its packages from."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

# "default" replaces PyPI, and an "explicit" index serves only the packages that name it.
Role = Literal["default", "extra", "explicit"]


class Index(NamedTuple):
    url: str
    role: Role
    name: str | None = None


@dataclass
class Indexes:
    """An address may hold credentials or `${NAME}`, so it goes to uv and into no output."""

    listed: list[Index] = field(default_factory=list)
    # Folders or pages of wheels, as for pip's `--find-links`.
    links: list[str] = field(default_factory=list)
    only_links: bool = False
    # By package: the name of its index.
    by_package: dict[str, str] = field(default_factory=dict)
    # pip's `--no-binary` and `--only-binary`, as written.
    binary_options: list[str] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.listed or self.links or self.only_links)

    def add(self, index: Index) -> None:
        if any(index.url == known.url or (index.name and index.name == known.name) for known in self.listed):
            return
        if index.role == "default" and any(known.role == "default" for known in self.listed):
            index = index._replace(role="extra")
        self.listed.append(index)

    def as_pip_options(self) -> list[str]:
        """Lines of a requirements file, which can't tie a package to an index."""
        lines = [f"--find-links {as_url(link)}" for link in self.links]
        for index in self.listed:
            lines.append(
                f"{'--index-url' if index.role == 'default' else '--extra-index-url'} {as_url(index.url)}"
            )
        if self.only_links:
            lines.append("--no-index")
        return lines + self.binary_options


def as_url(address: str) -> str:
    """A folder's path may hold spaces, at which uv would split it."""
    return Path(address).as_uri() if os.path.isabs(address) else address


def located(address: str, file: str) -> str:
    """A folder is relative to the file that names it."""
    if "://" in address or address.startswith(("$", "file:")):
        return address
    return os.path.normpath(os.path.join(os.path.dirname(file), address))
