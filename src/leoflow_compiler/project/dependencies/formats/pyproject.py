"""pyproject.toml: the standard tables, dependency groups, and those of uv and Poetry."""

from __future__ import annotations

import os
from typing import Any

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from leoflow_compiler.project.dependencies.formats.tables import Table, TableFile, git_address, listed, opened
from leoflow_compiler.project.dependencies.indexes import Index, Role, located
from leoflow_compiler.project.dependencies.stated import Stated

_POETRY_ROLES: dict[str, Role] = {"primary": "default", "default": "default", "explicit": "explicit"}


def read_pyproject(path: str, stated: Stated) -> None:
    with opened(path) as file:
        _add(file.table("project").get("dependencies", []), file, stated, stated.requirements)
        groups = [
            *file.table("project", "optional-dependencies").values(),
            *file.table("dependency-groups").values(),
            file.table("tool", "uv").get("dev-dependencies", []),
        ]
        for group in groups:
            # An entry that isn't text includes another group, and all are read.
            _add([entry for entry in listed(group) if isinstance(entry, str)], file, stated, stated.others)
        _add(file.table("tool", "uv").get("constraint-dependencies", []), file, stated, stated.constraints)
        _read_dynamic(file, stated)
        read_uv_indexes(file.table("tool", "uv"), path, stated)
        _read_poetry(file, stated)


def _add(texts: Any, file: TableFile, stated: Stated, to: list[Requirement]) -> None:
    sources = {canonicalize_name(name): one for name, one in file.table("tool", "uv", "sources").items()}
    for text in listed(texts):
        parsed: list[Requirement] = []
        stated.add(text, file.span_of(text), parsed)
        for requirement in parsed:
            source = sources.get(canonicalize_name(requirement.name), {})
            # Of several sources, each is for some platforms.
            source = source[0] if isinstance(source, list) else source
            if "path" in source or "workspace" in source:
                stated.add_local(requirement.name, file.span_of(text))
                continue
            if "index" in source:
                stated.indexes.by_package[canonicalize_name(requirement.name)] = source["index"]
            if address := _address_of(source):
                requirement.url, requirement.specifier = address, type(requirement.specifier)()
            stated.add(str(requirement), file.span_of(text), to)


def _address_of(source: Table) -> str | None:
    if "git" in source:
        revision = source.get("rev") or source.get("tag") or source.get("branch")
        return git_address(source["git"], revision, source.get("subdirectory"))
    return source.get("url")


def _read_dynamic(file: TableFile, stated: Stated) -> None:
    names = file.table("tool", "setuptools", "dynamic", "dependencies").get("file", [])
    for name in [names] if isinstance(names, str) else names:
        from leoflow_compiler.project.dependencies.formats.pip import read_pip_file

        read_pip_file(located(name, file.path), stated, stated.requirements)


def read_uv_indexes(settings: Table, path: str, stated: Stated) -> None:
    """`settings` is `[tool.uv]`, or the whole of a uv.toml."""
    indexes = stated.indexes
    for entry in settings.get("index", ()):
        url = located(entry["url"], path)
        if entry.get("format") == "flat":
            indexes.links.append(url)
        elif entry.get("explicit"):
            indexes.add(Index(url, "explicit", entry.get("name")))
        else:
            indexes.add(Index(url, "default" if entry.get("default") else "extra", entry.get("name")))
    for table in (settings, settings.get("pip", {})):
        if "index-url" in table:
            indexes.add(Index(located(table["index-url"], path), "default"))
        for url in listed(table.get("extra-index-url", [])):
            indexes.add(Index(located(url, path), "extra"))
        indexes.links += [located(link, path) for link in listed(table.get("find-links", []))]
        indexes.only_links |= bool(table.get("no-index"))


def _read_poetry(file: TableFile, stated: Stated) -> None:
    poetry = file.table("tool", "poetry")
    for source in poetry.get("source", ()):
        role = _POETRY_ROLES.get(source.get("priority", "primary"), "extra")
        stated.indexes.add(Index(source.get("url", "https://pypi.org/simple"), role, source["name"]))
    # Beside the standard table, Poetry's only adds details.
    main = stated.others if "dependencies" in file.table("project") else stated.requirements
    groups = [(poetry.get("dependencies", {}), main), (poetry.get("dev-dependencies", {}), stated.others)]
    for name, group in poetry.get("group", {}).items():
        groups.append((group.get("dependencies", {}), main if name == "main" else stated.others))
    for entries, to in groups:
        for name, written in entries.items():
            if name != "python":
                for entry in written if isinstance(written, list) else [written]:
                    _add_poetry_entry(name, entry, file, stated, to)


def _add_poetry_entry(name: str, entry: Any, file: TableFile, stated: Stated, to: list[Requirement]) -> None:
    from poetry.core.factory import Factory

    details = entry if isinstance(entry, dict) else {"version": entry}
    span = file.span_of(name)
    if "path" in details or "file" in details:
        stated.add_local(name, span)
        return
    if "source" in details:
        stated.indexes.by_package[canonicalize_name(name)] = details["source"]
    if "git" in details:
        text = f"{name} @ {_address_of(details)}"
    else:
        text = Factory.create_dependency(name, {"version": "*", **details}).to_pep_508(with_extras=False)
    # PEP 508 has no way to say "either of these ranges".
    stated.add(name if "||" in text else text, span, stated.others if details.get("optional") else to)


def workspace_above(path: str, top: str, stated: Stated) -> str | None:
    """The folder of the uv workspace that this pyproject.toml is in, no higher than `top`."""
    folder = os.path.dirname(path)
    while folder != top and folder != os.path.dirname(folder):
        folder = os.path.dirname(folder)
        manifest = os.path.join(folder, "pyproject.toml")
        stated.inputs.add(("read", manifest))
        if os.path.isfile(manifest):
            with opened(manifest) as file:
                if "workspace" in file.table("tool", "uv"):
                    read_uv_indexes(file.table("tool", "uv"), manifest, stated)
                    return folder
    return None
