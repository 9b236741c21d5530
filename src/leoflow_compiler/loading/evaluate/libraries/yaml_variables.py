"""A generator may expand `$NAME` in a whole YAML file before it parses it. Taken literally, one variable
would make the whole file a run-time value; here only the scalars that hold one are."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from leoflow_shim.symbolic.assumptions import Source
from leoflow_shim.symbolic.changed import holds_runtime
from leoflow_shim.symbolic.concrete import need
from leoflow_shim.symbolic.environment import expand_variables
from leoflow_shim.symbolic.state import UNKNOWN, ValueState
from leoflow_shim.symbolic.text import call_text
from leoflow_shim.symbolic.value import RuntimeValue, derive

_VARIABLE = re.compile(r"\$(?:\w+|\{[^}]*\})", re.ASCII)
_MARK = re.compile(r"leoflowvariable(\d+)end")


class _Expanded(RuntimeValue):
    __slots__ = ("_leo_template",)
    _leo_template: str


class _Scalar(RuntimeValue):
    """Asking its type needs no assumption: it is no collection, whatever the environment holds."""

    __slots__ = ()


class _Document(_Scalar):
    """YAML text, which is never empty."""

    __slots__ = ()

    def __bool__(self) -> bool:
        return True

    def __add__(self, other: object) -> Any:
        return _Document(super().__add__(other)._leo)  # type: ignore[misc]

    def __radd__(self, other: object) -> Any:
        return _Document(super().__radd__(other)._leo)  # type: ignore[misc]


def _expandvars(guarded: Any, text: Any) -> Any:
    result = guarded(text)
    if isinstance(text, str) and isinstance(result, RuntimeValue):
        result = _Expanded(result._leo)
        object.__setattr__(result, "_leo_template", text)
    return result


def _load(guarded: Any, stream: Any, *args: Any, **kwargs: Any) -> Any:
    if not isinstance(stream, _Expanded):
        return guarded(stream, *args, **kwargs)
    found: list[re.Match[str]] = []

    def mark(variable: re.Match[str]) -> str:
        found.append(variable)
        return f"leoflowvariable{len(found) - 1}end"

    def restored(value: Any) -> Any:
        if isinstance(value, dict):
            return {
                need(restored(key), "a key in a YAML file"): restored(item) for key, item in value.items()
            }
        if isinstance(value, list | tuple):
            return type(value)(map(restored, value))
        return _scalar(value, found) if isinstance(value, str) and _MARK.search(value) else value

    return restored(guarded(_VARIABLE.sub(mark, stream._leo_template), *args, **kwargs))


def _scalar(marked: str, found: list[re.Match[str]]) -> _Scalar:
    import yaml

    value = expand_variables(_MARK.sub(lambda mark: found[int(mark[1])][0], marked))
    if whole := _MARK.fullmatch(marked):
        variable = found[int(whole[1])]
        # Unquoted, as in `retries: $RETRIES`, the text decides the type.
        if not variable.string.endswith(("'", '"'), 0, variable.start()):
            value = derive(value._leo.text, yaml.safe_load, value)
    if isinstance(value._leo.shadow, dict | list):
        return need(value, "the structure of a YAML file")  # type: ignore[no-any-return]
    return _Scalar(replace(value._leo, instance=True))


def _dump(guarded: Any, data: Any, *args: Any, **kwargs: Any) -> Any:
    result = guarded(data, *args, **kwargs)
    if isinstance(result, str) and ":leoflow_shim." in result:
        # Airflow's own objects would be written out with other classes and fields.
        return _Document(
            ValueState(call_text("yaml.dump", (data,), {}), frozenset({Source("import", "airflow")}))
        )
    return _Document(result._leo) if holds_runtime(data) and isinstance(result, RuntimeValue) else result


def _isinstance(guarded: Any, value: Any, kinds: Any) -> Any:
    if isinstance(value, _Scalar):
        return isinstance("" if value._leo.shadow is UNKNOWN else value._leo.shadow, kinds)
    return guarded(value, kinds)


SPECIAL: dict[str, Callable[..., Any]] = {
    "os.path.expandvars": _expandvars,
    "builtins.isinstance": _isinstance,
    "yaml.dump": _dump,
    "yaml.safe_dump": _dump,
    **dict.fromkeys(["yaml.load", "yaml.safe_load", "yaml.full_load"], _load),
}
