"""What particular libraries need besides the guards, applied to each module once it is imported."""

from __future__ import annotations

import functools
from collections.abc import Callable
from types import ModuleType
from typing import Any

from leoflow_shim.guards.library import names_the_present
from leoflow_shim.guards.library_call import LibraryCall
from leoflow_shim.symbolic.assumptions import Source
from leoflow_shim.symbolic.changed import holds_runtime
from leoflow_shim.symbolic.files import disk
from leoflow_shim.symbolic.state import Opaque

# What these read of the environment as they are imported are switches of their own, taken to be unset.
WITH_OWN_SWITCHES = frozenset(
    {"numpy", "pandas", "pydantic", "pydantic_core"}
    # gusty reads a task's file with these.
    | {"jupytext", "nbformat", "traitlets"}
)
# Where pandas hands text to its compiled date parsers, which read the clock for "today".
_DATE_PARSERS = {
    "pandas.core.arrays.datetimes": ("objects_to_datetime64", "DatetimeArray._scalar_from_string"),
    "pandas.core.tools.datetimes": ("_convert_listlike_datetimes",),
    "pandas.core.indexes.datetimes": ("DatetimeIndex._parse_with_reso",),
}


def adjust(name: str, module: ModuleType) -> None:
    if name == "pydantic.plugin._loader":
        # Plugins only observe validation, and which there are depends on the machine.
        vars(module)["get_plugins"] = tuple
    if name.startswith("pydantic.") and "ModelMetaclass" in vars(module):
        module.ModelMetaclass.__call__ = _build_model
    if name == "pandas":
        # It counts the processors, only to choose a number of threads.
        disk.let_libraries_read("/sys/fs/cgroup")
    for path in _DATE_PARSERS.get(name, ()):
        kind, _, attribute = path.rpartition(".")
        owner = getattr(module, kind, None) if kind else module
        if parser := getattr(owner, attribute, None):
            setattr(owner, attribute, _refusing_the_present(parser, at=1 if kind else 0))


def _build_model(kind: type, /, *args: Any, **kwargs: Any) -> Any:
    """A model is the project's class, but compiled code validates it, and would reject a run-time value."""
    if not holds_runtime((args, kwargs)):
        return type.__call__(kind, *args, **kwargs)

    def build(*args: Any, **kwargs: Any) -> Any:
        return type.__call__(kind, *args, **kwargs)

    build.__module__ = "pydantic"
    build.__name__ = build.__qualname__ = kind.__name__
    return LibraryCall(build, args, kwargs).result()


def _refusing_the_present(parser: Callable[..., Any], at: int) -> Callable[..., Any]:
    @functools.wraps(parser)
    def checked(*args: Any, **kwargs: Any) -> Any:
        for given in args[at : at + 1]:
            # Unguarded, the call only works out the type of a value that is already unknown.
            if disk.guarding and names_the_present(given.tolist() if hasattr(given, "tolist") else given):
                raise Opaque(frozenset({Source("clock")}))
        return parser(*args, **kwargs)

    return checked
