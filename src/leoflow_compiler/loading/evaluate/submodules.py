"""`import urllib` is enough for `urllib.request` in a DAG file, because Airflow has imported that before."""

from __future__ import annotations

import functools
import importlib
from types import ModuleType

from leoflow_shim.core.airflow_names import imported_submodules


def offer_submodules(package: ModuleType) -> None:
    """They are imported on first use, since most files need none."""
    if hasattr(package, "__path__") and any(
        name.startswith(f"{package.__name__}.") for name in imported_submodules()
    ):
        vars(package).setdefault("__getattr__", functools.partial(_submodule, package))


def _submodule(package: ModuleType, name: str) -> ModuleType:
    dotted = f"{package.__name__}.{name}"
    if dotted not in imported_submodules():
        raise AttributeError(f"module {package.__name__!r} has no attribute {name!r}", name=name, obj=package)
    return importlib.import_module(dotted)
