"""The modules of Airflow and its providers, as a DAG file sees them."""

from __future__ import annotations

import copy
import enum
import importlib
import types
from collections.abc import Iterable
from functools import cache
from typing import Any

from leoflow_artifact.airflow import airflow2
from leoflow_artifact.airflow.airflow2.differences import SET_AT_START
from leoflow_artifact.airflow.airflow2.table import Move
from leoflow_shim.api import legacy, names
from leoflow_shim.api.assets import Asset
from leoflow_shim.api.catalog_operator import (
    built,
    catalog_class,
    decorator_class,
    moved_class,
    uncatalogued_class,
)
from leoflow_shim.conditions.evaluation import make_enums
from leoflow_shim.core.exceptions import exception_at
from leoflow_shim.core.facts import Lookup, Symbol
from leoflow_shim.core.real_modules import is_real
from leoflow_shim.core.session import session
from leoflow_shim.guards.foreign import Foreign
from leoflow_shim.imports.exports import modelled
from leoflow_shim.symbolic.airflow_folders import FOLDERS

# The names that this file asked for.
found: set[str] = set()
# By path: what takes the place of a symbolic name when a task really runs against the shim.
working: dict[str, Any] = {}


def _init_dataset(self: Asset, *args: Any, **kwargs: Any) -> None:
    Asset.__init__(self, *args[:1], **airflow2.by_keyword("Asset", args[1:], kwargs))


def _with_old_arguments(successor: Any, move: Move) -> Any:
    """A class stays a class, since a project may derive its own from it."""
    if type(successor) is not type:
        return lambda *args, **kwargs: successor(*args, **airflow2.moved_arguments(move, kwargs, {}))
    constructor = successor.__init__  # type: ignore[misc]

    def init(self: object, *args: Any, **kwargs: Any) -> None:
        constructor(self, *args, **airflow2.moved_arguments(move, kwargs, {}))

    return type(successor.__name__, (successor,), {"__init__": init, "__module__": successor.__module__})


# What an old import of `Dataset` gives in a project on Airflow 3: an asset that takes `extra` second.
_OldDataset = type("Asset", (Asset,), {"__init__": _init_dataset, "__module__": Asset.__module__})


class AirflowModule(types.ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name == "__all__" and session.catalog.resolve(self.__name__) is None:
            return airflow2.star_names(self.__name__, names.defined_in)
        if name == "__all__":
            return [known for known in session.catalog.names(self.__name__) if not known.startswith("_")]
        if name.startswith("__") and name != "__version__":
            raise AttributeError(name)
        return _find(f"{self.__name__}.{name}", importing=False)


@cache
def airflow_module(name: str) -> AirflowModule:
    module = AirflowModule(name)
    module.__path__ = []
    return module


def import_module(name: str, taken: Iterable[str]) -> Any:
    """`taken` are the names that `from ... import` will take, which say more in a message than the module."""
    if session.catalog.has_module(name):
        found.add(name)
        return airflow_module(name)
    target = names.target_of(name)
    if target and target.symbol.kind == "module":
        _fail_if_guarded(name)
        if not taken:
            names.warn_if_old_module(name)
        return _stand_in(target.symbol)
    if taken and "*" not in taken:
        return airflow_module(name)
    _refuse(name, importing=True)
    return Foreign(name, module=True)


def import_name(module: str, name: str) -> Any:
    held = vars(airflow_module(module))
    return held[name] if name in held else _find(f"{module}.{name}", importing=True)


def _fail_if_guarded(dotted: str) -> None:
    """A file that tries an old name and then a new one must end up with the new one, as in Airflow 3."""
    if session.airflow2_rules:
        return
    if session.catalog.resolve(dotted) is None and session.would_catch(imports=True, only=True):
        raise ModuleNotFoundError(f"Airflow 3 has no {dotted}")


def _refuse(dotted: str, *, importing: bool) -> None:
    rule, message, help = names.explain_unknown(dotted)
    where: dict[str, Any] = {"argument": dotted.rpartition(".")[2], "cause": f"`{dotted}`"}
    if importing and session.would_catch(imports=True):
        session.fail(ModuleNotFoundError, rule, message, help, **where)
    if doubt := names.other_version(dotted):
        session.warn(rule, f"{message}; {doubt}", help, **where)
    elif importing:
        session.error(rule, message, help, **where)
    else:
        session.fail(AttributeError, rule, message, help, **where)


def _find(dotted: str, *, importing: bool) -> Any:
    name = dotted.rpartition(".")[2]
    if not names.is_ours(dotted):
        return Foreign(dotted, module=name.islower())
    target = names.target_of(dotted)
    if dotted in airflow2.table.DROPPED_MODELS and session.airflow_version == 2:
        return Foreign(dotted)
    if dotted in SET_AT_START and session.airflow2_rules:
        return Foreign(dotted)
    if target is None:
        _refuse(dotted, importing=importing)
        # The file goes on with a stand-in, so that its other mistakes are found in the same pass.
        return uncatalogued_class(dotted) if names.OPERATOR_NAME.search(name) else Foreign(dotted)
    if importing:
        _fail_if_guarded(dotted)
    if importing and target.symbol.kind == "module":
        names.warn_if_old_module(dotted)
    names.warn_if_old(dotted, target)
    found.update((dotted, target.symbol.path))
    value = _stand_in(target.symbol)
    if (move := target.move) and (move.renamed or move.added):
        if target.symbol.kind == "operator":
            return moved_class(dotted, target.symbol.path)
        return _with_old_arguments(value, move)
    if target.move and value is Asset and session.airflow_version != 2:
        return _OldDataset
    if target.symbol.kind == "constant":
        # One object for the whole file, which may change it.
        vars(airflow_module(dotted.rpartition(".")[0]))[name] = value
    return value


def prepare(paths: Iterable[str]) -> None:
    """Look these up and build their classes ahead of time. Nothing that a file could change is kept."""
    for dotted in paths:
        session.catalog.has_module(dotted)
        symbol = session.catalog.resolve(dotted)
        if symbol and symbol.kind == "operator":
            catalog_class(symbol.path)
            facts = session.catalog.operator(symbol.path)
            for refusal in facts.refusals if facts else ():
                make_enums(list(refusal.when))
    decorator_class("python")
    # Each of these fills a table on its first call.
    airflow2.old_modules()
    session.catalog.is_required("airflow")


def use_catalog(catalog: Lookup) -> None:
    session.catalog = catalog
    built.clear()
    catalog_class.cache_clear()
    decorator_class.cache_clear()


def _stand_in(symbol: Symbol) -> Any:
    if symbol.kind == "module":
        return importlib.import_module(symbol.path) if is_real(symbol.path) else airflow_module(symbol.path)
    if (
        model := working.get(symbol.path) or modelled(symbol.path) or legacy.STAND_INS.get(symbol.path)
    ) is not None:
        return model
    if symbol.path in FOLDERS:
        return FOLDERS[symbol.path](symbol.path)
    if symbol.kind == "operator":
        return catalog_class(symbol.path)
    if symbol.kind == "exception":
        return exception_at(symbol.path)
    if symbol.kind == "enum":
        return _enum(symbol.path)
    if symbol.kind == "constant":
        return copy.deepcopy(symbol.value)
    if is_real(symbol.path):
        import pkgutil

        return pkgutil.resolve_name(symbol.path)
    values = dict(symbol.value) if isinstance(symbol.value, dict) else {}
    if symbol.kind == "class":
        # The catalog has the path of its definition.
        module, _, name = symbol.path.rpartition(".")
        values.update(__module__=module, __name__=name, __qualname__=name)
    return Foreign(symbol.path, definition=symbol.kind in ("class", "function"), values=values)


@cache
def _enum(path: str) -> Any:
    symbol = session.catalog.resolve(path)
    assert symbol is not None and isinstance(symbol.value, dict)
    module, _, name = path.rpartition(".")
    bases = set(symbol.bases)
    mixed_in = str if bases & {"str", "enum.StrEnum"} else int if bases & {"int", "enum.IntEnum"} else None
    # The scheduler's own enums print as their values; the SDK's are plain.
    prints_value = mixed_in is str and path.startswith(("airflow.utils.", "airflow.task."))
    factory: Any = enum.StrEnum if prints_value else enum.Enum
    made = factory(name, symbol.value, module=module, type=None if prints_value else mixed_in)
    made._leo_path = path
    return made
