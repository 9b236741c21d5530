"""What a dotted name under Airflow leads to, old spellings included, or why it leads nowhere."""

from __future__ import annotations

import re
from typing import NamedTuple

from leoflow_artifact.airflow import airflow2
from leoflow_artifact.airflow.airflow2 import table
from leoflow_shim.api import legacy
from leoflow_shim.api.airflow2_checks import MOVE_ON
from leoflow_shim.core.facts import Symbol
from leoflow_shim.core.places import Place
from leoflow_shim.core.problems import Advice, Rename, Subject
from leoflow_shim.core.rule_ids import RuleId
from leoflow_shim.core.session import session
from leoflow_shim.core.suggest import did_you_mean

OPERATOR_NAME = re.compile(r"(Operator|Sensor|Transfer)(Async)?$")
_USUAL_MODULES = ("airflow", "airflow.decorators", "airflow.models", "airflow.models.baseoperator")


class ResolvedName(NamedTuple):
    symbol: Symbol
    # How it was reached, if Airflow 3 lacks the name itself.
    move: table.Move | None = None


def is_ours(dotted: str) -> bool:
    """Whether the shim answers for this name, be it right or wrong."""
    return session.catalog.covers(dotted) or dotted.partition(".")[0] == "fivetran_provider"


def target_of(dotted: str) -> ResolvedName | None:
    if session.catalog.lacks(dotted):
        return None
    if symbol := session.catalog.resolve(dotted):
        # Airflow 2 may re-export a definition that only the table knows the successor of.
        is_moved = session.airflow2_rules and session.catalog.resolve(symbol.path) is None
        return (is_moved and _successor_of(symbol.path)) or ResolvedName(symbol)
    if dotted in airflow2.old_modules():
        return ResolvedName(Symbol("module", dotted))
    return _successor_of(dotted)


def _successor_of(dotted: str) -> ResolvedName | None:
    move = table.Move(dotted) if dotted in table.FUNCTIONS else airflow2.move_of(dotted)
    if move is None:
        return None
    symbol = Symbol("function", move.to) if move.to in table.FUNCTIONS else session.catalog.resolve(move.to)
    return ResolvedName(symbol, move) if symbol else None


def defined_in(module: str) -> list[str]:
    """Its classes and functions, without those that it imports."""
    symbols = {name: session.catalog.resolve(f"{module}.{name}") for name in session.catalog.names(module)}
    return [
        name
        for name, symbol in symbols.items()
        if symbol and symbol.path == f"{module}.{name}" and symbol.kind not in ("module", "constant")
    ]


def modern(dotted: str) -> str:
    """The name whose provider the file really needs."""
    target = target_of(dotted) if is_ours(dotted) else None
    if target and (target.move or target.symbol.successor):
        return target.symbol.path
    return table.MODULES.get(dotted, dotted)


def warn_if_old(dotted: str, target: ResolvedName, place: Place | None = None) -> None:
    if target.move:
        legacy.moved(dotted, target.move, place)
    elif target.symbol.successor and target.symbol.kind != "module":
        legacy.deprecated(dotted, target.symbol.successor, place)


def warn_if_old_module(name: str, place: Place | None = None) -> None:
    if not session.catalog.has_module(name) and session.catalog.resolve(name) is None:
        help = (
            f"use `{table.MODULES[name]}`" if name in table.MODULES else "import what replaces its contents"
        )
        legacy.removed(Subject("old-module", name), f"Airflow 3 has no module `{name}`", help, place)


def explain_unknown(dotted: str) -> tuple[RuleId, str, str]:
    """The rule, message and help for a name that leads nowhere."""
    last = dotted.rpartition(".")[2]
    # The ending may be the very part that is misspelt.
    among_operators = re.search(r"\.(operators|sensors|transfers)\.(\w+\.)*[A-Z]\w*[a-z]\w*$", dotted)
    rule: RuleId = "unknown-operator" if OPERATOR_NAME.search(last) or among_operators else "unknown-import"
    if session.catalog.lacks(dotted) and (symbol := session.catalog.resolve(dotted)):
        return rule, f"Airflow 2 has no `{dotted}`", _airflow2_import(symbol) or MOVE_ON
    if dotted in table.DROPPED_MODELS:
        return rule, f"Airflow 3 has no {last}", "remove it, or set `airflow_version: 2` in leoflow.yaml"
    if last in table.GONE and not session.airflow2_rules:
        return rule, f"Airflow 3 has no {last}", f"use {table.GONE[last]}"
    if successors := _replacements(dotted):
        return rule, f"Airflow 3 has no `{dotted}`", f"use {' or '.join(successors)}"
    module, _, name = dotted.rpartition(".")
    while module and target_of(module) is None:
        module, _, name = module.rpartition(".")
    known = session.catalog.names(table.MODULES.get(module, module))
    return (
        rule,
        f"`{module}` has no `{name}`",
        _elsewhere(dotted) or did_you_mean(name, known, "check its spelling", 3, in_code=True),
    )


def _replacements(dotted: str) -> list[str]:
    """For a name, or for all that a module held."""
    if session.airflow2_rules:
        return []
    if dotted in table.REPLACED:
        return [table.REPLACED[dotted]]
    return [new for old, new in table.REPLACED.items() if old.rpartition(".")[0] == dotted]


def _airflow2_import(symbol: Symbol) -> str | None:
    """Where Airflow 2 has the same definition."""
    home, _, name = symbol.path.rpartition(".")
    for module in (home.replace(".providers.standard", ""), *_USUAL_MODULES):
        target = target_of(f"{module}.{name}")
        if target and target.symbol.path == symbol.path:
            return f"use `from {module} import {name}`"
    return None


def _elsewhere(dotted: str) -> str | None:
    """The same class under another module, or the one that took an `Async` class's place."""
    name = dotted.rpartition(".")[2]
    if not OPERATOR_NAME.search(name):
        return None
    paths = [facts.path for facts in session.catalog.operators()]
    if session.airflow2_rules:
        paths = [path.replace(".providers.standard", "") for path in paths]
    for wanted, more in ((name, ""), (name.replace("Async", ""), " with `deferrable=True`")):
        if homes := [path.rpartition(".")[0] for path in paths if path.endswith(f".{wanted}")]:
            renames = [Rename(dotted.rpartition(".")[0], homes[0])] if wanted == name else []
            return Advice(f"use `from {homes[0]} import {wanted}`{more}", renames)
    return None


def other_version(dotted: str) -> str | None:
    """Words for a finding that may be wrong, as the project pins another version than the catalog's."""
    return session.other_versions.get(session.catalog.package_of(dotted) or "")
