"""A function under a decorator that isn't imported."""

from __future__ import annotations

from typing import Any

from leoflow_shim.runtime.value import Runtime
from leoflow_shim.session import session

REAL_IMPORTS_HELP = "list the package under `real_imports:` in leoflow.yaml, so that it runs against the shim"


class Decorated(Runtime):
    """It can be a task's callable, but not be called."""

    __slots__ = ("__wrapped__",)

    def __bool__(self) -> bool:
        return True

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        session.stop(
            "opaque-structure",
            f"`{self._leo.text}` is called here, and its decorator isn't imported when compiling",
            REAL_IMPORTS_HELP,
            cause=f"the package `{min(self._leo.sources).name}`",
        )
