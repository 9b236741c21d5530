"""A function under a decorator that isn't imported."""

from __future__ import annotations

import sys

from leoflow_shim.core.session import session
from leoflow_shim.symbolic.value import RuntimeValue

REAL_IMPORTS_HELP = "list the package under `real_imports:` in leoflow.yaml, so that it runs against the shim"


class Decorated(RuntimeValue):
    """It can be a task's callable. The guards decide what calling it gives."""

    __slots__ = ("__wrapped__",)

    def __bool__(self) -> bool:
        # Airflow's API asks only whether a callable was given. To the file, it may be anything.
        asked_by_api = sys._getframe(1).f_globals.get("__name__", "").startswith("leoflow_shim.api")
        return asked_by_api or not session.loading or super().__bool__()
