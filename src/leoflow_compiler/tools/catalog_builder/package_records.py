"""A distribution's entry in the index, and the defaults of the settings that it declares."""

from __future__ import annotations

import ast
import string
from collections import defaultdict
from typing import Any

import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from leoflow_compiler.catalog.storage import Record
from leoflow_compiler.tools.catalog_builder.distributions import AIRFLOW_CONFIG, Distribution
from leoflow_compiler.tools.catalog_builder.expressions import ExpressionEvaluator
from leoflow_compiler.tools.catalog_builder.objects import Class, Function, Link, Raised, Unknown
from leoflow_compiler.tools.catalog_builder.ownership import prefixes
from leoflow_compiler.tools.catalog_builder.program import Program

# Markers are judged for one fixed platform, so that the catalog is the same wherever it is built.
_PLATFORM = {
    "implementation_name": "cpython",
    "os_name": "posix",
    "platform_machine": "x86_64",
    "platform_python_implementation": "CPython",
    "platform_system": "Linux",
    "python_full_version": "3.11.9",
    "python_version": "3.11",
    "sys_platform": "linux",
}


def describe(program: Program, distribution: Distribution) -> tuple[Record, dict[str, dict[str, str]]]:
    info = _provider_info(program, distribution)
    config = _config_defaults(
        yaml.safe_load(distribution.files.get(AIRFLOW_CONFIG, b"")) or info.get("config", {})
    )
    decorators = {each["name"]: _decorated_class(program, each) for each in info.get("task-decorators", ())}
    entry = {
        "version": distribution.version,
        "prefixes": prefixes(distribution),
        "connection_types": sorted({each["connection-type"] for each in info.get("connection-types", ())}),
        "requires": sorted({canonicalize_name(each.name) for each in requirements(distribution)}),
        "decorators": {name: path for name, path in sorted(decorators.items()) if path},
        "config_sections": sorted(config),
    }
    return {key: value for key, value in entry.items() if value}, config


def requirements(distribution: Distribution, extra: str = "") -> list[Requirement]:
    parsed = map(Requirement, distribution.requirements)
    return [each for each in parsed if not each.marker or each.marker.evaluate({**_PLATFORM, "extra": extra})]


def extras(distribution: Distribution, others: dict[str, Distribution]) -> dict[str, list[str]]:
    """The distributions that each extra adds, directly or through extras of the others."""

    def added(owner: Distribution, extra: str, seen: frozenset[tuple[str, str]]) -> set[str]:
        names: set[str] = set()
        for requirement in set(requirements(owner, extra)) - set(requirements(owner)):
            name = canonicalize_name(requirement.name)
            names.add(name)
            for inner in requirement.extras:
                if name in others and (name, inner) not in seen:
                    names |= added(others[name], inner, seen | {(name, inner)})
        return names

    markers = (str(Requirement(text).marker) for text in distribution.requirements)
    declared = {marker.partition('extra == "')[2].partition('"')[0] for marker in markers} - {""}
    return {extra: sorted(added(distribution, extra, frozenset())) for extra in sorted(declared)}


def _provider_info(program: Program, distribution: Distribution) -> dict[str, Any]:
    if distribution.provider_info is None:
        return {}
    module, _, name = distribution.provider_info.partition(":")
    try:
        function = program.force(Link(module.strip().removesuffix(".__init__"), name.strip()))
        if isinstance(function, Function) and isinstance(info := program.call(function, [], {}), dict):
            return info
    except (Unknown, Raised):
        pass
    program.problems.append(f"{distribution.provider_info} can't be read without running it")
    return {}


def _decorated_class(program: Program, registration: dict[str, str]) -> str | None:
    try:
        function = program.force(Link(*registration["class-name"].rsplit(".", 1)))
        for node in ast.walk(function.node) if isinstance(function, Function) else ():
            if isinstance(node, ast.keyword) and node.arg == "decorated_operator_class":
                cls = ExpressionEvaluator(program, function.scope).value(node.value)
                if isinstance(cls, Class):
                    return cls.path
    except (Unknown, Raised):
        pass
    program.problems.append(f"the operator behind @task.{registration['name']} can't be found")
    return None


def _config_defaults(sections: dict[str, Any]) -> dict[str, dict[str, str]]:
    defaults: dict[str, dict[str, str]] = defaultdict(dict)
    for section, description in sections.items():
        for key, option in description.get("options", {}).items():
            if option.get("default") is None:
                continue
            text = str(option["default"]) if option.get("is_template") else _expanded(str(option["default"]))
            if text is not None:
                defaults[section.lower()][key.lower()] = text
    return dict(defaults)


def _expanded(template: str) -> str | None:
    """Airflow formats each default with values of the host, such as `{AIRFLOW_HOME}`."""
    try:
        parts = list(string.Formatter().parse(template))
    except ValueError:
        return None
    return None if any(field is not None for _, field, _, _ in parts) else "".join(part[0] for part in parts)
