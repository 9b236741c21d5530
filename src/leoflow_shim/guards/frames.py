"""The call stack as the project's code sees it: its own frames, without the guards' or the shim's.

Where the shim or the importer stands between two of them, Airflow has other frames, and another number of
them. A search skips that gap, with a warning. A frame that is counted to across it is a run-time value.
"""

from __future__ import annotations

import dis
import inspect
import sys
import traceback
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

from leoflow_artifact import archives
from leoflow_shim import symbolic
from leoflow_shim.core.places import place_in
from leoflow_shim.core.session import session
from leoflow_shim.symbolic.assumptions import Source
from leoflow_shim.symbolic.concrete import need
from leoflow_shim.symbolic.value import RuntimeValue, derive_call, unknown

# Their frames stand between two of the project's where Airflow would have none.
_GUARDING_FOLDERS = (f"{__package__}.", f"{symbolic.__name__}.")
_OUTSIDE = Source("host", "Airflow's own call stack")


def _is_projects(frame: FrameType) -> bool:
    return frame.f_builtins is session.builtins


def _outward(frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None:
        yield frame
        frame = frame.f_back


def _current() -> FrameType:
    session.saw_own_path = True
    return next(filter(_is_projects, _outward(sys._getframe())))


def caller_of(frame: FrameType) -> FrameType | RuntimeValue:
    """`frame.f_back`"""
    for outer in _outward(frame.f_back):
        if _is_projects(outer):
            return outer
        if not outer.f_globals["__name__"].startswith(_GUARDING_FOLDERS):
            break
    return unknown("inspect.currentframe().f_back", _OUTSIDE)


def _adjoining(frame: FrameType | RuntimeValue) -> Iterator[FrameType]:
    while isinstance(frame, FrameType):
        yield frame
        frame = caller_of(frame)


class _Stack:
    """Innermost first, or last if `backwards`. Only the first `counted` have Airflow's positions."""

    def __init__(self, text: str, entries: list[Any], counted: int, backwards: bool = False) -> None:
        self._text, self._entries, self._counted, self._backwards = text, entries, counted, backwards

    def _leo_text(self) -> str:
        return self._text

    def __iter__(self) -> Iterator[Any]:
        self._warn()
        return iter(self._in_order())

    def __reversed__(self) -> Iterator[Any]:
        self._warn()
        return iter(self._in_order()[::-1])

    def __bool__(self) -> bool:
        return True

    def __len__(self) -> int:
        self._warn()
        # Enough for the usual `len(stack) > 1` before `stack[1]`: Airflow's frames are always there too.
        return len(self._entries) + 1

    def __getitem__(self, at: Any) -> Any:
        if not isinstance(at := need(at, "a position in the stack"), slice):
            depth = ~at if self._backwards else at
            return self._entries[depth] if 0 <= depth < self._counted else self._unknown(str(at))
        if at == slice(None, None, -1):
            return _Stack(f"{self._text}[::-1]", self._entries, self._counted, not self._backwards)
        # How many of the innermost frames the slice skips, and the depth at which it ends.
        if self._backwards:
            skipped, far = -(at.stop or 0), at.start and -at.start
        else:
            skipped, far = at.start or 0, at.stop
        shown = ":".join("" if end is None else str(end) for end in (at.start, at.stop, at.step))
        if at.step is not None or not 0 <= skipped <= self._counted:
            return self._unknown(shown)
        if far is None:
            rest = self._entries[skipped:]
            return _Stack(f"{self._text}[{shown}]", rest, self._counted - skipped, self._backwards)
        if 0 < far <= self._counted:
            return self._in_order()[at]
        return self._unknown(shown)

    def _in_order(self) -> list[Any]:
        return self._entries[::-1] if self._backwards else self._entries

    def _warn(self) -> None:
        session.warn(
            "assumed-environment",
            f"`{self._text}` lists only the project's frames when compiling, and Airflow adds its own",
            "pass `__file__` or the name that is needed as an argument",
        )

    def _unknown(self, position: str) -> RuntimeValue:
        return unknown(f"{self._text}[{position}]", _OUTSIDE)


def _stack_from(frame: Any, text: str, entry: Callable[[FrameType], Any], backwards: bool = False) -> Any:
    if isinstance(frame, RuntimeValue):
        return unknown(text, _OUTSIDE)
    entries = [entry(one) for one in _outward(frame) if _is_projects(one)]
    return _Stack(text, entries, len([*_adjoining(frame)]), backwards)


def _frame_info(frame: Any, context: int = 1) -> Any:
    """`inspect`'s own would look through every loaded module's file, and those are the compiler's."""
    if not isinstance(frame, FrameType):
        return derive_call("inspect.getframeinfo", inspect.getframeinfo, (frame, context), {})
    file, line, column, end_line, end_column = place_in(frame.f_code, frame.f_lasti)
    lines = archives.source_lines(file) if context > 0 else []
    start = max(0, min(line - 1 - context // 2, len(lines) - context))
    shown = (lines[start : start + context], line - 1 - start) if lines else (None, None)
    positions = dis.Positions(line, end_line, column, end_column)
    return inspect.Traceback(file, line, frame.f_code.co_name, *shown, positions=positions)


def _outer_frames(frame: Any, context: int = 1) -> Any:
    def entry(one: FrameType) -> inspect.FrameInfo:
        info = _frame_info(one, context)
        return inspect.FrameInfo(one, *info, positions=info.positions)

    return _stack_from(frame, "inspect.stack()", entry)


def _extract_stack(f: Any = None, limit: Any = None) -> Any:
    def entry(one: FrameType) -> traceback.FrameSummary:
        return traceback.FrameSummary(one.f_code.co_filename, one.f_lineno, one.f_code.co_name)

    stack = _stack_from(_current() if f is None else f, "traceback.extract_stack()", entry, backwards=True)
    return stack if limit is None else stack[-limit:] if limit > 0 else stack[:-limit]


def _get_frame(depth: Any = 0, /) -> FrameType | RuntimeValue:
    frames, depth = [*_adjoining(_current())], max(need(depth, "a position in the stack"), 0)
    return frames[depth] if depth < len(frames) else unknown(f"sys._getframe({depth})", _OUTSIDE)


def _get_module(object: Any, _filename: Any = None) -> Any:
    if isinstance(object, FrameType):
        return sys.modules.get(object.f_globals.get("__name__", ""))
    if isinstance(object, RuntimeValue):
        return derive_call("inspect.getmodule", inspect.getmodule, (object,), {})
    return inspect.getmodule(object, _filename)


STAND_INS: dict[str, Callable[..., Any]] = {
    "inspect.currentframe": _current,
    "inspect.getframeinfo": _frame_info,
    "inspect.getmodule": _get_module,
    "inspect.getouterframes": _outer_frames,
    "inspect.stack": lambda context=1: _outer_frames(_current(), context),
    "sys._getframe": _get_frame,
    "traceback.extract_stack": _extract_stack,
}
