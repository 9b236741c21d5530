"""Whether an exception that left the DAG file would be raised under Airflow too.

It would if only real things had a part in it: Python, the project's code and known values.
"""

from __future__ import annotations

import dis
import traceback
from collections.abc import Collection, Iterator
from types import CodeType, FrameType, FunctionType, MethodType, ModuleType, TracebackType

from leoflow_shim.api.members import airflow_lacks
from leoflow_shim.core.places import place_in
from leoflow_shim.core.session import session
from leoflow_shim.symbolic.changed import current
from leoflow_shim.symbolic.state import CONTAINERS, Symbolic
from leoflow_shim.symbolic.value import RuntimeValue

_UNKNOWN = "a value that isn't known when compiling"
_STAND_IN = "a stand-in for code that isn't run when compiling"
# Not the guards, which lie on the way of every call and only pass it on.
_STANDING_IN = ("leoflow_shim.api", "leoflow_shim.imports", "leoflow_shim.symbolic.value")
_VARIABLE_READS = ("LOAD_NAME", "LOAD_GLOBAL", "LOAD_FAST", "LOAD_DEREF", "LOAD_CLASSDEREF", "LOAD_FROM")


def doubt_about(error: BaseException) -> str | None:
    """What else may have had a part in it, or in an exception that was being handled, in words."""
    if session.assumes:
        return "a value that was pinned or assumed"
    seen: list[BaseException] = []
    link: BaseException | None = error
    while link is not None and link not in seen:
        if doubt := _doubt_about_one(link):
            return doubt
        seen.append(link)
        link = link.__context__
    return None


def _doubt_about_one(error: BaseException) -> str | None:
    if isinstance(error, NameError):
        return None
    if isinstance(error, AttributeError) and error.name:
        if airflow_lacks(error.obj, error.name):
            return None
        if isinstance(error.obj, ModuleType) and error.obj.__name__ not in session.module_names:
            return "the modules that Airflow's own Python has"
    step = _last_step_in_project(error)
    if step is None:
        return _STAND_IN
    if any(type(text) is str and RuntimeValue.__name__ in text for text in error.args):
        return _UNKNOWN
    for frame, _ in traceback.walk_tb(step.tb_next):
        if frame.f_globals.get("__name__", "").startswith(_STANDING_IN):
            return _STAND_IN
    return _doubt_about_operands(step.tb_frame, step.tb_lasti)


def _last_step_in_project(error: BaseException) -> TracebackType | None:
    last, step = None, error.__traceback__
    while step is not None:
        if step.tb_frame.f_code.co_filename in session.files:
            last = step
        step = step.tb_next
    return last


def _doubt_about_operands(frame: FrameType, offset: int) -> str | None:
    """Looks through all that the failing expression can reach by the names written in it."""
    instructions = list(_expression_at(frame.f_code, offset))
    names = {one.argval for one in instructions if isinstance(one.argval, str)}
    scope = {**frame.f_globals, **frame.f_locals}
    pending = []
    for one in instructions:
        if one.opname.startswith(_VARIABLE_READS):
            # From Python 3.13, one instruction may read two variables.
            read = one.argval if isinstance(one.argval, tuple) else (one.argval,)
            pending += [scope[name] for name in read if name in scope]
    seen: dict[int, object] = {}
    while pending:
        value = current(pending.pop())
        if id(value) in seen:
            continue
        seen[id(value)] = value
        if isinstance(value, Symbolic):
            return _UNKNOWN
        if _is_stand_in(value):
            return _STAND_IN
        if isinstance(value, FunctionType):
            names.update(value.__code__.co_names)
        pending += _parts_of(value, names)
    return None


def _expression_at(code: CodeType, offset: int) -> Iterator[dis.Instruction]:
    whole = place_in(code, offset)
    start, end = (whole.line, whole.column), (whole.end_line, whole.end_column)
    for one in dis.get_instructions(code):
        part = place_in(code, one.offset)
        # An attribute or a method on a later line than its object is placed on that line alone.
        if start <= (part.end_line, part.end_column) and (part.line, part.column) <= end:
            yield one


def _is_stand_in(value: object) -> bool:
    if isinstance(value, FunctionType):
        return str(value.__globals__.get("__name__")).startswith("leoflow_shim")
    lineage = type(value).__mro__
    if isinstance(value, type):
        lineage += value.__mro__
    return any(kind.__module__.startswith("leoflow_shim") for kind in lineage)


def _parts_of(value: object, names: Collection[str]) -> list[object]:
    if isinstance(value, dict):
        return [*value, *value.values()]
    if isinstance(value, CONTAINERS):
        return list(value)
    if isinstance(value, MethodType):
        return [value.__self__, value.__func__]
    if isinstance(value, FunctionType):
        if value.__code__.co_filename not in session.files:
            return []
        return [value.__globals__[name] for name in value.__code__.co_names if name in value.__globals__]
    members = getattr(value, "__dict__", {})
    return [members[name] for name in names if name in members]
