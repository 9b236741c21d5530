"""Pipfile and Pipfile.lock."""

from __future__ import annotations

from typing import Any

from packaging.utils import canonicalize_name

from leoflow_compiler.project.dependencies.formats.tables import git_address, opened
from leoflow_compiler.project.dependencies.indexes import Index
from leoflow_compiler.project.dependencies.stated import Stated

_WITHOUT_PACKAGES = ("source", "requires", "scripts", "pipenv", "_meta")


def read_pipenv(path: str, stated: Stated) -> None:
    with opened(path) as file:
        # Pipenv looks in the first, unless a package names another.
        for place, source in enumerate(file.top.get("source") or file.table("_meta").get("sources", ())):
            stated.indexes.add(Index(source["url"], "explicit" if place else "default", source.get("name")))
        for category, entries in file.top.items():
            if category in _WITHOUT_PACKAGES:
                continue
            for name, entry in entries.items():
                text, span = _requirement(name, entry, stated), file.span_of(name)
                if text is None:
                    stated.add_local(name, span)
                elif path.endswith(".lock"):
                    stated.add_locked(text, span)
                else:
                    stated.add(text, span, stated.requirements if category == "packages" else stated.others)


def _requirement(name: str, entry: Any, stated: Stated) -> str | None:
    """None for a package in a folder."""
    details = entry if isinstance(entry, dict) else {"version": entry}
    if "path" in details or "://" not in details.get("file", "://"):
        return None
    if "index" in details:
        stated.indexes.by_package[canonicalize_name(name)] = details["index"]
    text = f"{name}[{','.join(details.get('extras', ()))}]"
    version = details.get("version", "*")
    if "git" in details:
        text += " @ " + git_address(details["git"], details.get("ref"), details.get("subdirectory"))
    elif "file" in details:
        text += f" @ {details['file']}"
    elif version[:1].isdigit():
        text += f"=={version}"
    elif version != "*":
        text += version
    if "markers" in details:
        text += f" ; {details['markers']}"
    return text
