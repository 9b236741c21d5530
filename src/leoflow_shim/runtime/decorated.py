"""A function under a decorator that isn't imported."""

from __future__ import annotations

from leoflow_shim.runtime.value import Runtime

REAL_IMPORTS_HELP = "list the package under `real_imports:` in leoflow.yaml, so that it runs against the shim"


class Decorated(Runtime):
    """It can be a task's callable. The guards decide what calling it gives."""

    __slots__ = ("__wrapped__",)

    def __bool__(self) -> bool:
        return True
