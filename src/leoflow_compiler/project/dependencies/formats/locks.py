"""uv.lock and poetry.lock."""

from __future__ import annotations

from urllib.parse import parse_qs, urlsplit

from leoflow_compiler.core.diagnostics import Span
from leoflow_compiler.project.dependencies.formats.tables import Table, git_address, listed, opened
from leoflow_compiler.project.dependencies.stated import Stated

_UV_LOCAL = frozenset({"editable", "virtual", "directory", "path"})


def read_lock(path: str, stated: Stated) -> None:
    with opened(path) as file:
        for package in listed(file.top.get("package", [])):
            source = package.get("source", {})
            if _UV_LOCAL & source.keys() or source.get("type") in ("directory", "file"):
                stated.add_local(package["name"], Span(path))
                continue
            address = _address_of(source)
            text = f"{package['name']} @ {address}" if address else f"{package['name']}=={package['version']}"
            if marker := _marker_of(package):
                text += f" ; {marker}"
            stated.add_locked(text, Span(path))


def _address_of(source: Table) -> str | None:
    if "git" in source:
        parts = urlsplit(source["git"])
        subdirectory = parse_qs(parts.query).get("subdirectory", [""])[0]
        return git_address(parts._replace(query="", fragment="").geturl(), parts.fragment, subdirectory)
    if source.get("type") == "git":
        return git_address(source["url"], source.get("resolved_reference"), source.get("subdirectory"))
    # Poetry's "legacy" source is an index.
    return None if source.get("type") == "legacy" else source.get("url")


def _marker_of(package: Table) -> str:
    """A package may be locked at several versions, each for some Pythons or platforms."""
    markers = package.get("resolution-markers") or package.get("markers") or []
    if isinstance(markers, str):
        markers = [markers]
    elif isinstance(markers, dict):
        markers = list(markers.values())
    if any("extra" in marker for marker in markers):
        return ""
    return " or ".join(f"({marker})" for marker in markers)
