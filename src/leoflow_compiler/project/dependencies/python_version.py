"""The Python that a project's DAGs run on."""

from __future__ import annotations

import contextlib
import os
import re
import sys

from packaging.specifiers import SpecifierSet

from leoflow_compiler.core.diagnostics import UsageError
from leoflow_compiler.project.config.model import Config
from leoflow_compiler.project.config.text import read_text
from leoflow_compiler.project.dependencies.formats.tables import opened

RUNNING = f"{sys.version_info.major}.{sys.version_info.minor}"
# Those that leoflow can run on, the oldest first.
SUPPORTED = tuple(f"3.{minor}" for minor in range(11, 30))
_FILES = (".python-version", "pyproject.toml", "Pipfile")


def files_naming_python(config: Config) -> list[str]:
    folders = [os.path.dirname(os.path.join(config.root, name)) for name in config.requirement_files]
    paths = [os.path.join(folder, name) for folder in (*folders, config.root) for name in _FILES]
    return list(dict.fromkeys(map(os.path.normpath, paths)))


def allowed_pythons(config: Config) -> tuple[str, ...]:
    """Among the supported ones. A project on an older Python gets the nearest to it."""
    if "python_version" in config.spans:
        return _exactly(str(config.python_version))
    for path in filter(os.path.isfile, files_naming_python(config)):
        # The reader of packages reports a file's mistakes.
        with contextlib.suppress(UsageError):
            if allowed := _allowed_by(path):
                return allowed
    return SUPPORTED


def other_python(config: Config) -> str | None:
    """The version to load DAG files under, unless the running one will do."""
    allowed = allowed_pythons(config)
    return None if RUNNING in allowed else allowed[0]


def _exactly(text: str) -> tuple[str, ...]:
    version = re.search(r"\b3\.\d+", text)
    if version is None:
        return SUPPORTED
    return (version[0],) if version[0] in SUPPORTED else SUPPORTED[:1]


def _allowed_by(path: str) -> tuple[str, ...]:
    if path.endswith(".python-version"):
        return _exactly(re.sub(r"#.*", "", read_text(path)))
    with opened(path) as file:
        pipenv = file.table("requires")
        if version := pipenv.get("python_version") or pipenv.get("python_full_version"):
            return _exactly(version)
        if text := file.table("project").get("requires-python"):
            return _within(SpecifierSet(text)) or SUPPORTED[:1]
        if text := file.table("tool", "poetry", "dependencies").get("python"):
            from poetry.core.constraints.version import parse_constraint

            stated = parse_constraint(text)
            allowed = tuple(one for one in SUPPORTED if stated.allows_any(parse_constraint(f"{one}.*")))
            return allowed or SUPPORTED[:1]
    return ()


def _within(specifiers: SpecifierSet) -> tuple[str, ...]:
    """A version counts if any of its patch releases does."""
    return tuple(one for one in SUPPORTED if any(f"{one}.{patch}" in specifiers for patch in range(40)))
