"""Teaches real Airflow 3 the spellings of Airflow 2, from the table that the compiler uses."""

from __future__ import annotations

import functools
import importlib
import importlib.machinery
import pkgutil
import sys
from types import ModuleType
from typing import Any

from airflow.sdk.bases.operator import BaseOperator

from leoflow_artifact.airflow import airflow2
from leoflow_artifact.airflow.airflow2 import table
from leoflow_runner.core.old_dates import days_ago
from leoflow_runner.generic.old_calls import translate_dag_and_partial

_FUNCTIONS = {table.DAYS_AGO: days_ago, table.APPLY_DEFAULTS: lambda function: function}


@functools.cache
def _successor(dotted: str) -> Any:
    move = table.Move(dotted) if dotted in _FUNCTIONS else airflow2.move_of(dotted)
    if move is None:
        raise AttributeError(dotted)
    if move.to in _FUNCTIONS:
        return _FUNCTIONS[move.to]
    module, _, name = move.to.rpartition(".")
    found = getattr(importlib.import_module(module), name)
    if not (move.renamed or move.added):
        return found
    if not issubclass(found, BaseOperator):
        return lambda *args, **kwargs: found(*args, **airflow2.moved_arguments(move, kwargs, {}))

    def __init__(self: Any, **kwargs: Any) -> None:
        found.__init__(self, **airflow2.moved_arguments(move, kwargs, kwargs.get("default_args") or {}))

    return type(found)(
        name, (found,), {"__init__": __init__, "__module__": found.__module__, "_leoflow_move": move}
    )


def _defined_in(module: str) -> list[str]:
    members = vars(importlib.import_module(module))
    return [name for name, value in members.items() if getattr(value, "__module__", None) == module]


def _add_old_names(module: ModuleType) -> None:
    own = vars(module).get("__getattr__")

    def old_name(name: str) -> Any:
        try:
            if own:
                return own(name)
        except AttributeError:
            pass
        if name == "__all__" and "__file__" not in vars(module):
            return airflow2.star_names(module.__name__, _defined_in)
        if name.startswith("__"):
            raise AttributeError(name)
        return _successor(f"{module.__name__}.{name}")

    module.__getattr__ = old_name  # type: ignore[method-assign]


class _OldModules:
    """Gives an empty module for one that is gone, and adds the old names to it or to one that remains."""

    def __init__(self, loader: Any = None) -> None:
        self._loader = loader

    @classmethod
    def find_spec(cls, name: str, path: Any = None, target: Any = None) -> Any:
        if name not in airflow2.old_modules():
            return None
        real = importlib.machinery.PathFinder.find_spec(name, path)
        if real and not isinstance(real.loader, importlib.machinery.SourceFileLoader):
            return None
        if real is None and (_is_probe() or not cls._is_gone(name)):
            return None
        spec = real or importlib.machinery.ModuleSpec(name, None, is_package=True)
        spec.loader = cls(spec.loader)  # type: ignore[assignment]
        return spec

    @staticmethod
    def _is_gone(name: str) -> bool:
        """A provider that isn't installed must still be missing."""
        return not name.startswith("airflow.providers.") or any(
            part in name.split(".")[3:] for part in ("operators", "sensors", "notifications")
        )

    def create_module(self, spec: Any) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        if self._loader:
            module.__loader__ = module.__spec__.loader = self._loader  # type: ignore[union-attr]
            self._loader.exec_module(module)
        _add_old_names(module)


def _is_probe() -> bool:
    """Airflow and its providers try old names to learn which version they run on."""
    frame = sys._getframe(2)
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(
        ("importlib", "_frozen_importlib", "pkgutil")
    ):
        frame = frame.f_back
    return str(frame.f_globals.get("__name__", "")).startswith(("airflow.", "fivetran_provider_async"))


def accept_old_spellings() -> None:
    for name in airflow2.old_modules() & sys.modules.keys():
        _add_old_names(sys.modules[name])
    sys.meta_path.insert(0, _OldModules)
    for path in ("airflow.sdk:TriggerRule", "airflow.task.trigger_rule:TriggerRule"):
        rules = pkgutil.resolve_name(path)
        for old, new in table.TRIGGER_RULES.items():
            setattr(rules, old.upper(), rules(new))
    translate_dag_and_partial()
