"""Reads the distributions and writes a catalog's folder."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from leoflow_compiler.catalog.operator_records import to_record
from leoflow_compiler.catalog.reader import Catalog
from leoflow_compiler.catalog.storage import (
    FORMAT,
    INDEX,
    Record,
    digest,
    methods_key,
    operator_key,
    package_files,
    render,
)
from leoflow_compiler.tools.catalog_builder.distributions import Distribution
from leoflow_compiler.tools.catalog_builder.hook_methods import hook_lineage, methods_record
from leoflow_compiler.tools.catalog_builder.module_records import module_record
from leoflow_compiler.tools.catalog_builder.objects import Class
from leoflow_compiler.tools.catalog_builder.operators import operator_facts
from leoflow_compiler.tools.catalog_builder.package_records import describe, extras
from leoflow_compiler.tools.catalog_builder.program import Program


def build_catalog(
    distributions: Sequence[Distribution],
    folder: Path,
    *,
    fallback: Catalog | None = None,
    preinstalled: Iterable[str] = (),
) -> list[str]:
    """Writes the catalog, and returns a line on each thing that couldn't be read.

    `fallback` answers for whatever the distributions import from outside themselves. `preinstalled` is
    recorded when `apache-airflow` is among them.
    """
    by_name = {each.name: each for each in sorted(distributions, key=lambda each: each.name)}
    program = Program(list(by_name.values()), fallback)
    contents = _module_entries(program)
    index: Record = {"format": FORMAT}
    for name, distribution in by_name.items():
        entry, config = describe(program, distribution)
        if name == "apache-airflow":
            entry["extras"] = extras(distribution, by_name)
            entry["preinstalled"] = sorted(preinstalled or (fallback.preinstalled if fallback else ()))
        index[f"package {name}"] = entry
        contents[name].update({f"config {section}": defaults for section, defaults in config.items()})
    files = {f"{name}.json": render(contents[name]) for name in by_name}
    index["digest"] = digest(index, files.values())
    _replace(folder, {**files, INDEX: render(index)})
    return sorted(set(program.problems))


def _module_entries(program: Program) -> dict[str, Record]:
    # Loading a package is what reveals its virtual modules.
    for module in sorted(program.modules):
        program.scope(module)
    modules = sorted(program.modules | program.deprecations.virtual)
    children = defaultdict(list)
    for parent, _, name in (module.rpartition(".") for module in modules):
        children[parent].append(name)
    contents: dict[str, Record] = defaultdict(dict)
    for module in modules:
        if owner := program.owner(module):
            record = contents[owner][module] = module_record(program, module, children[module])
            for name in record.get("names", ()):
                cls = program.locate(module, name).value
                if isinstance(cls, Class):
                    _add_class(program, f"{module}.{name}", cls, owner, contents)
    return contents


def _add_class(program: Program, path: str, cls: Class, owner: str, contents: dict[str, Record]) -> None:
    if program.classes.kind(cls) == "operator":
        contents[owner][operator_key(path)] = to_record(operator_facts(program, cls))
        return
    for ancestor in hook_lineage(program, cls):
        key = methods_key(ancestor.path)
        package = program.owner(ancestor.path)
        if package and key not in contents[package]:
            contents[package][key] = methods_record(program, ancestor)


def _replace(folder: Path, files: dict[str, bytes]) -> None:
    """Removes only the files that an earlier catalog in the folder listed."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        earlier = json.loads((folder / INDEX).read_bytes())
    except (FileNotFoundError, ValueError):
        earlier = {}
    stale = package_files(earlier) if isinstance(earlier, dict) else []
    for name, content in files.items():
        partial = folder / f"{name}.partial"
        partial.write_bytes(content)
        partial.replace(folder / name)
    for path in folder.iterdir():
        if path.name in stale and path.name not in files:
            path.unlink()
