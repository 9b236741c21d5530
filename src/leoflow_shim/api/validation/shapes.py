"""The kinds of value that Airflow insists on, and how a value of another kind is reported."""

from __future__ import annotations

import datetime as dt
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from leoflow_artifact.airflow.airflow2 import differences
from leoflow_shim.core.places import Place
from leoflow_shim.core.session import session
from leoflow_shim.symbolic.changed import current
from leoflow_shim.symbolic.state import Symbolic
from leoflow_shim.symbolic.text import text_of


class Shape(NamedTuple):
    """A kind of value. `words` complete the sentence "it must be ..."."""

    words: str
    test: Callable[[Any], object]
    help: str = "correct the value"

    def fits(self, value: object) -> bool:
        return not is_known(value) or bool(self.test(value))

    def or_none(self) -> Shape:
        return self._replace(test=lambda value: value is None or self.test(value))

    def or_empty(self) -> Shape:
        return self._replace(test=lambda value: is_empty(value) or self.test(value))


def is_known(value: object) -> bool:
    return not isinstance(current(value), Symbolic)


def is_empty(value: object) -> bool:
    return is_known(value) and not value


def is_checked(name: str) -> bool:
    """Whether the project's version of Airflow makes the check on this field."""
    return session.airflow_version != 2 or name in differences.SHARED_CHECKS


def of_type(words: str, *kinds: type, help: str = "correct the value") -> Shape:
    return Shape(words, lambda value: isinstance(value, kinds), help)


def collection_of(words: str, item: Shape) -> Shape:
    def test(value: object) -> bool:
        if not isinstance(value, Iterable):
            return False
        # Looking into an iterator would use it up.
        return iter(value) is value or all(map(item.fits, value))

    return Shape(words, test, item.help)


def is_delta(value: object) -> bool:
    return isinstance(value, dt.timedelta) or type(value).__name__ == "relativedelta"


def _is_json(value: object) -> bool:
    if isinstance(value, Mapping):
        return all(map(JSON.fits, value.values()))
    if isinstance(value, list | tuple):
        return all(map(JSON.fits, value))
    return value is None or isinstance(value, str | int | float)


JSON = Shape("text, a number, a boolean, or a list or dict of those", _is_json)
TEXT = of_type("text", str)
BOOLEAN = of_type("True or False", bool, help="write it without quotes")
DICT = of_type("a dict", Mapping)
DURATION = of_type(
    "a timedelta or a number of seconds", dt.timedelta, int, float, help="write `timedelta(hours=1)`"
)
# Only Airflow's own classes make such a value, and they aren't imported, so no known value is one.
NO_KNOWN_VALUE = Shape("", lambda value: False)


def require(name: str, value: object, shape: Shape) -> bool:
    """For what Airflow checks at once, by raising. Returns whether the value is taken."""
    if not is_checked(name) or shape.fits(value):
        return True
    message = f"`{name}` must be {shape.words}, not {text_of(value)}"
    session.reject(TypeError, "invalid-argument", message, shape.help, argument=name)
    return False


def require_to_store(name: str, value: object, shape: Shape, place: Place | None = None) -> bool:
    """For what fails only once the file has run, where no `except` can catch it."""
    if not is_checked(name) or shape.fits(value):
        return True
    message = f"Airflow can't store this DAG: `{name}` must be {shape.words}, not {text_of(value)}"
    session.error("invalid-argument", message, shape.help, place, argument=name)
    return False


def warn_of_split_text(name: str, value: object) -> None:
    if is_known(value) and isinstance(value, str) and len(value) > 1:
        message = f"`{name}` is text, which Airflow takes for a list of its characters"
        session.warn("breaks-when-run", message, "give a list", argument=name)
