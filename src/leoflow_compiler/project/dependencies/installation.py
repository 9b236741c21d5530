"""What an installer needs from the project's own files. It may hold credentials, so it is never stored."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from leoflow_compiler.catalog.packages import AIRFLOW_ITSELF
from leoflow_compiler.project.config.model import Config
from leoflow_compiler.project.dependencies.declared import Declared
from leoflow_compiler.project.dependencies.requirements import logical_lines, without_credentials

_OPTION = re.compile(r"(--[\w-]+|-\w)[\s=]*(.*)")
_NAME = re.compile(r"[\w.-]+")
_URL = re.compile(r"[a-zA-Z][\w+.-]*://[^\s#]+")
_INDEX_OPTIONS = ("-i", "--index-url", "--extra-index-url", "--no-index", "--no-binary", "--only-binary")
# Tasks run on Airflow 3.3, with which the constraints of another release conflict.
_OTHER_RELEASE = re.compile(r"/apache/airflow/constraints-(?!3\.3\.)")


@dataclass
class InstallerLines:
    """Lines of requirements files."""

    requirements: list[str] = field(default_factory=list)
    constraints: list[str] = field(default_factory=list)
    options: list[str] = field(default_factory=list)


def installer_lines(config: Config, declared: Declared) -> InstallerLines:
    found = InstallerLines()
    written = list(config.dependencies or ())
    if config.requirements:
        written += _read(os.path.join(os.path.dirname(config.file or ""), config.requirements), found, set())
    with_credentials = {without_credentials(url): url for line in written for url in _URL.findall(line)}
    for requirement in declared.requirements:
        complete = Requirement(str(requirement))
        if complete.url:
            address, mark, fragment = complete.url.partition("#")
            complete.url = with_credentials.get(address, address) + mark + fragment
        found.requirements.append(str(complete))
    return found


def _read(file: str, found: InstallerLines, seen: set[str]) -> Iterator[str]:
    """Yields the file's requirements, and adds its constraints and options to `found`."""
    if os.path.realpath(file) in seen:
        return
    seen.add(os.path.realpath(file))
    for line, _ in logical_lines(file):
        option = _OPTION.fullmatch(line)
        if option is None or option[1] in ("-e", "--editable"):
            yield line
            continue
        name, value = option[1], option[2].strip("\"'")
        path = os.path.join(os.path.dirname(file), value)
        if name in ("-r", "--requirement") and os.path.isfile(path):
            yield from _read(path, found, seen)
        elif name in ("-c", "--constraint") and os.path.isfile(path):
            found.constraints += filter(_is_usable_constraint, list(_read(path, found, seen)))
        elif name in ("-c", "--constraint") and not _OTHER_RELEASE.search(value):
            found.options.append(f"--constraint {value if _URL.match(value) else path}")
        elif name in ("-f", "--find-links"):
            found.options.append(f"--find-links {path if os.path.exists(path) else value}")
        elif name in _INDEX_OPTIONS:
            found.options.append(line)


def _is_usable_constraint(line: str) -> bool:
    name = _NAME.match(line)
    return name is not None and canonicalize_name(name[0]) not in AIRFLOW_ITSELF
