"""Lends an earlier revision the work tree's dbt manifest, if its dbt project is the same."""

from __future__ import annotations

import os
import shutil
from dataclasses import replace
from pathlib import Path

import yaml

from leoflow_compiler.core.diagnostics import Diagnostic
from leoflow_compiler.core.paths import is_within
from leoflow_compiler.loading.dbt.freshness import RECORD
from leoflow_compiler.loading.dbt.project import ALL_FOLDERS, PACKAGE_FILES, folders_of
from leoflow_compiler.tools.diff.sides import Side

_SETTINGS = ("dbt_project.yml", "selectors.yml", ".dbtignore", *PACKAGE_FILES)
_PARSED = (".sql", ".py", ".csv", ".yml", ".yaml")


def lend_manifests(old: Side, new: Side, lent: set[str]) -> bool:
    """Copies those that `old` lacks and that aren't in `lent` yet. True if it is worth compiling again."""
    # An error's subjects come from the project's code, so only what the new side really read is copied.
    read = {name for load in new.loads.values() for name in load.excerpted}
    before = len(lent)
    for config, result in old.compiled.values():
        for error in result.diagnostics:
            for manifest, folder in zip(error.names("dbt-manifest"), error.names("dbt-folder"), strict=False):
                name = old.name_of(os.path.join(config.root, manifest))
                folder = old.name_of(os.path.join(config.root, folder))
                if name in read - lent and _sources(old, folder) == _sources(new, folder) != {}:
                    lent.add(name)
                    for one in read & {name, os.path.join(os.path.dirname(name), RECORD)}:
                        _copy(one, new, old)
    return len(lent) > before


def _copy(name: str, new: Side, old: Side) -> None:
    destination = os.path.realpath(os.path.join(old.anchor, name))
    if is_within(destination, old.anchor):
        os.makedirs(os.path.dirname(destination), exist_ok=True)
        shutil.copyfile(os.path.join(new.anchor, name), destination)


def _sources(side: Side, folder: str) -> dict[Path, bytes]:
    """The files that dbt parses, by their path in its project. Empty if that isn't one."""
    root = Path(side.anchor, folder)
    try:
        settings = yaml.safe_load((root / "dbt_project.yml").read_bytes())
    except (OSError, yaml.YAMLError):
        return {}
    paths = [root / name for name in _SETTINGS]
    for setting in ALL_FOLDERS if isinstance(settings, dict) else ():
        for name in folders_of(settings, setting):
            if is_within(os.path.realpath(root / name), side.anchor):
                paths += [path for path in (root / name).rglob("*") if path.suffix.lower() in _PARSED]
    # git may change line ends on the way into the work tree.
    return {one.relative_to(root): one.read_bytes().replace(b"\r\n", b"\n") for one in paths if one.is_file()}


def with_way_out(error: Diagnostic, ref: str) -> Diagnostic:
    """An error of the earlier revision, where dbt can't be run as its help says."""
    if not error.names("dbt-manifest"):
        return error
    way_out = (
        f"the work tree's manifest stands in only for the same dbt project, so check {ref} out with "
        "`git worktree add`, run `dbt parse` there, and compare the folders with `leoflow diff OLD NEW`; "
        "or commit the manifest"
    )
    return replace(error, message=f"{error.message}; {way_out}", help=way_out)
