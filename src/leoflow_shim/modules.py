"""The modules of Airflow and its providers, as a DAG file sees them."""

from __future__ import annotations

import copy
import enum
import importlib
import re
import sys
import types
from collections.abc import Iterable
from functools import cache
from typing import Any

from leoflow_shim.api.catalog_operator import catalog_class, decorator_class, uncatalogued_class
from leoflow_shim.api.exceptions import exception_at
from leoflow_shim.exports import modelled
from leoflow_shim.facts import Lookup, Symbol
from leoflow_shim.runtime.foreign import Foreign
from leoflow_shim.session import did_you_mean, session

REAL_PACKAGES = frozenset({"pendulum", "yaml", "jinja2", "dateutil", "packaging", "pytz"})
_OPERATOR_NAME = re.compile(r"(Operator|Sensor|Transfer)(Async)?$")
# The names that this file asked for.
found: set[str] = set()


def is_real(dotted: str) -> bool:
    package = dotted.partition(".")[0]
    return package in sys.stdlib_module_names or package in REAL_PACKAGES


class AirflowModule(types.ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name == "__all__":
            return [known for known in session.catalog.names(self.__name__) if not known.startswith("_")]
        if name.startswith("__") and name != "__version__":
            raise AttributeError(name)
        value = _find(f"{self.__name__}.{name}")
        setattr(self, name, value)
        return value


@cache
def airflow_module(name: str) -> AirflowModule:
    module = AirflowModule(name)
    module.__path__ = []
    return module


def is_ours(dotted: str) -> bool:
    """Whether the shim answers for this module."""
    return session.catalog.covers(dotted)


def import_module(name: str) -> Any:
    if session.catalog.has_module(name):
        return airflow_module(name)
    symbol = session.catalog.resolve(name)
    if symbol and symbol.kind == "module":
        return _stand_in(symbol)
    _refuse_import(name, ModuleNotFoundError)
    return Foreign(name, module=True)


def import_name(module: str, name: str) -> Any:
    dotted = f"{module}.{name}"
    if name in vars(airflow_module(module)):
        return vars(airflow_module(module))[name]
    if session.catalog.covers(dotted) and session.catalog.resolve(dotted) is None:
        _refuse_import(dotted, ImportError)
        # The file goes on with a stand-in, so that its other mistakes are found in the same pass.
        return uncatalogued_class(dotted) if _OPERATOR_NAME.search(name) else Foreign(dotted)
    return getattr(airflow_module(module), name)


def _refuse_import(dotted: str, raised: type[ImportError]) -> None:
    if session.would_catch(imports=True):
        raise raised(f"Airflow has no {dotted}")
    session.error(*unknown_name(dotted), argument=dotted.rpartition(".")[2], cause=f"`{dotted}`")


def _find(dotted: str) -> Any:
    """What a module or top-level name of Airflow or a provider stands for."""
    if not session.catalog.covers(dotted):
        return Foreign(dotted, module=dotted.rpartition(".")[2].islower())
    symbol = session.catalog.resolve(dotted)
    if symbol is None:
        session.fail(AttributeError, *unknown_name(dotted))
    found.add(dotted)
    return _stand_in(symbol)


def prepare(names: Iterable[str]) -> None:
    """Look these up and build their classes ahead of time. Nothing that a file could change is kept."""
    for dotted in names:
        symbol = session.catalog.resolve(dotted)
        if symbol and symbol.kind == "operator":
            catalog_class(symbol.path)
    decorator_class("python")


def use_catalog(catalog: Lookup) -> None:
    session.catalog = catalog
    catalog_class.cache_clear()
    decorator_class.cache_clear()


def unknown_name(dotted: str) -> tuple[str, str, str]:
    """The rule, message and help for a name that the catalog should have and doesn't."""
    module, _, name = dotted.rpartition(".")
    while module and session.catalog.resolve(module) is None:
        module, _, name = module.rpartition(".")
    rule = "unknown-operator" if _OPERATOR_NAME.search(dotted) else "unknown-import"
    cure = did_you_mean(name, session.catalog.names(module), "check its spelling", count=3)
    return rule, f"`{module}` has no `{name}`", cure


def _stand_in(symbol: Symbol) -> Any:
    if symbol.kind == "module":
        return importlib.import_module(symbol.path) if is_real(symbol.path) else airflow_module(symbol.path)
    if (model := modelled(symbol.path)) is not None:
        return model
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
    return Foreign(symbol.path, values=symbol.value if isinstance(symbol.value, dict) else None)


@cache
def _enum(path: str) -> Any:
    symbol = session.catalog.resolve(path)
    assert symbol is not None and isinstance(symbol.value, dict)
    module, _, name = path.rpartition(".")
    mixed_in = (
        str
        if {"str", "enum.StrEnum"} & set(symbol.bases)
        else int
        if {"int", "enum.IntEnum"} & set(symbol.bases)
        else None
    )
    # The scheduler's own enums print as their values; the SDK's are plain.
    prints_value = mixed_in is str and path.startswith(("airflow.utils.", "airflow.task."))
    factory: Any = enum.StrEnum if prints_value else enum.Enum
    made = factory(
        name, symbol.value, module=module, **({"type": mixed_in} if mixed_in and not prints_value else {})
    )
    made._leo_path = path
    return made
