"""The guards for `and`, `or`, `not`, `is`, `in` and conditional expressions."""

from __future__ import annotations

import operator
import sys
from typing import Any

from leoflow_shim.api.wiring import Wirable
from leoflow_shim.api.xcom import doubtful_references_in
from leoflow_shim.core.session import session
from leoflow_shim.symbolic.assumptions import Source, speculating
from leoflow_shim.symbolic.changed import current, holds, is_changed_collection
from leoflow_shim.symbolic.environment import environ
from leoflow_shim.symbolic.text import text_of
from leoflow_shim.symbolic.value import RuntimeValue, borrowing, derive, same_definition, unknown

# The left operand or condition of each expression under way, by a number that the rewriter gave it.
_pending: dict[int, Any] = {}


def _choice(text: str, condition: RuntimeValue, when_true: Any, when_false: Any) -> Any:
    if holds((when_true, when_false), Wirable):
        return when_true if condition else when_false
    result = derive(text, lambda test: when_true if test else when_false, condition, deep=False, quiet=True)
    result._leo.atomic = False
    result._leo.inside += tuple(doubtful_references_in((when_true, when_false)))
    return borrowing(result, when_true, when_false)


def _undecided(value: Any) -> bool:
    return isinstance(value, RuntimeValue) and not (value._leo.nonempty or value._leo.definition)


def left_operand(key: int, value: Any, is_or: bool) -> Any:
    """Stands in for a run-time value with whatever makes Python evaluate the right operand too."""
    _pending[key] = value = current(value)
    if not _undecided(value):
        return value
    speculating.add(key)
    return not is_or


def boolean(key: int, is_or: bool, result: Any) -> Any:
    left = _pending.pop(key, None)
    speculating.discard(key)
    if not _undecided(left):
        return result
    text = f"{text_of(left, atom=True)} {'or' if is_or else 'and'} {text_of(result, atom=True)}"
    return _choice(text, left, left, result) if is_or else _choice(text, left, result, left)


def condition(key: int, value: Any) -> bool:
    value = current(value)
    _pending[key] = value if _undecided(value) else bool(value)
    if _undecided(value):
        speculating.add(key)
    return _pending[key] is not False


def otherwise(key: int) -> bool:
    return _pending[key] is not True


def conditional(key: int, when_true: Any, when_false: Any) -> Any:
    test = _pending.pop(key)
    speculating.discard(key)
    if type(test) is bool:
        return when_true if test else when_false
    text = (
        f"{text_of(when_true, atom=True)} if {text_of(test, atom=True)} else {text_of(when_false, atom=True)}"
    )
    result = _choice(text, test, when_true, when_false)
    if (
        isinstance(result, RuntimeValue)
        and not isinstance(when_true, RuntimeValue)
        and not isinstance(when_false, RuntimeValue)
    ):
        result._leo.chosen = True
    return result


def negation(value: Any) -> Any:
    value = current(value)
    return (
        derive(f"(not {text_of(value, atom=True)})", operator.not_, value) if _undecided(value) else not value
    )


def _is_same(left: Any, right: Any) -> bool | None:
    """None if it can't be known."""
    if left is right:
        return True
    if not isinstance(left, RuntimeValue):
        left, right = right, left
    if not isinstance(left, RuntimeValue):
        return False
    if right is None and is_changed_collection(left):
        return False
    if (same := same_definition(left, right)) is not None:
        return same
    # Text with a literal part, and a new instance, are none of the objects that the file already had.
    is_new = left._leo.instance or left._leo.nonempty
    return False if is_new and not isinstance(right, RuntimeValue) else None


def identity(left: Any, right: Any, expected: bool) -> Any:
    if (same := _is_same(left, right)) is not None:
        return same is expected
    text = f"({text_of(left, atom=True)} is {'' if expected else 'not '}{text_of(right, atom=True)})"
    return derive(text, lambda a, b: (a is b) is expected, left, right, deep=False)


def _is_loaded(module: str, expected: bool) -> Any:
    if module.partition(".")[0] == "airflow":
        return expected
    text = f"({module!r} {'' if expected else 'not '}in sys.modules)"
    return unknown(text, Source("imports", module), shadow=not expected)


def membership(item: Any, collection: Any, expected: bool) -> Any:
    item, collection = current(item), current(collection)
    if collection is sys.modules and type(item) is str and item not in session.module_names:
        return _is_loaded(item, expected)
    if collection is environ:
        return identity(environ.get(item), None, not expected)
    is_known = not isinstance(item, RuntimeValue) or item._leo.definition
    if is_known and not isinstance(collection, RuntimeValue):
        return (item in collection) is expected
    text = f"({text_of(item, atom=True)} {'' if expected else 'not '}in {text_of(collection, atom=True)})"
    return derive(text, lambda a, b: (a in b) is expected, item, collection, deep=False)
