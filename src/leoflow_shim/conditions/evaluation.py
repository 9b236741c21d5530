"""The interpreter of conditions. It answers only from values that are known."""

from __future__ import annotations

import re
import types
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PosixPath
from typing import Any

from leoflow_shim.conditions.operations import (
    COLLECTIONS,
    OPERATIONS,
    SCALARS,
    SHALLOW,
    TIMES,
    TYPES,
    Choice,
    Other,
    Undecided,
)
from leoflow_shim.core.facts import Term
from leoflow_shim.symbolic.changed import tainted
from leoflow_shim.symbolic.value import RuntimeValue

_VIEWS: tuple[type, ...] = (type({}.keys()), type({}.values()), type({}.items()), types.MappingProxyType)
_PLAIN = frozenset(
    {*SCALARS, *TIMES, *COLLECTIONS, *_VIEWS, types.FunctionType, slice, type(Choice), PosixPath}
)
_DEEPEST = 20


class Failed(Undecided):
    """An operation raised. Only the refusal that asks about this very operation takes it for an answer."""

    def __init__(self, term: Term, error: Exception) -> None:
        self.term, self.error = term, error


class Text:
    """Text of which only this is known: it isn't empty."""


def is_unknown(value: object) -> bool:
    return issubclass(type(value), RuntimeValue) or id(value) in tainted


def is_plain(value: Any, *, deep: bool, depth: int = 0) -> bool:
    """Whether it is the very value that Airflow would get, and using it runs none of the project's code."""
    kind = type(value)
    if is_unknown(value) or depth > _DEEPEST:
        return False
    if kind not in _PLAIN:
        return issubclass(kind, Choice) or any(value is known for known in TYPES.values())
    if not deep or kind not in (*COLLECTIONS, *_VIEWS):
        return True
    items = [*value, *value.values()] if kind is dict else value
    return all(is_plain(item, deep=True, depth=depth + 1) for item in items)


def _asks_for_builtin(operation: str, operands: list[Any]) -> bool:
    if operation != "isinstance":
        return False
    kinds = operands[1] if type(operands[1]) is tuple else (operands[1],)
    return all(kind in (*SCALARS, *TIMES, *COLLECTIONS, types.FunctionType) for kind in kinds)


def _same_for_any_asset(operation: str, operands: list[Any]) -> bool:
    """An asset is no text, number or collection, but our stand-in lacks some of the real one's members."""
    if operation in ("attribute", "method"):
        return any(hasattr(kind, operands[1]) for kind in (str, *COLLECTIONS)) and operands[1][0] != "_"
    if operation == "isinstance":
        return Other not in (operands[1] if type(operands[1]) is tuple else operands[1:])
    return operation not in ("str", "hasattr")


def make_enums(term: Term) -> None:
    """Those that a term describes. One is slow to make, and is kept."""
    match term:
        case ["enum", str() as name, bool() as is_value, ["dict", *flat]]:
            if not any(isinstance(part, list) for part in flat):
                OPERATIONS["enum"](name, is_value, dict(zip(flat[::2], flat[1::2], strict=True)))
        case [*parts]:
            for part in parts:
                make_enums(part)


class Evaluation:
    """Evaluates terms for one call of a constructor. `results` and `asset` are XComArg and Asset."""

    def __init__(
        self, arguments: Mapping[str, Any], defaults: Mapping[str, Any], results: type, asset: type
    ) -> None:
        self.arguments = arguments
        self.defaults = defaults
        self.results = results
        self.asset = asset
        # By depth of loop, the present item and the term of its collection.
        self.items: dict[int, Any] = {}
        self.collections: dict[int, Term] = {}
        self.error: Exception | None = None

    def holds(self, conditions: Sequence[Term]) -> bool:
        """Whether all are known to be true. An "each" asks for some item that makes the rest true."""
        try:
            for index, condition in enumerate(conditions):
                if isinstance(condition, list) and condition[0] == "each":
                    rest = conditions[index + 1 :]
                    return any(self.holds(rest) for _ in self._turns(condition[1], condition[2]))
                if not self.truth(condition):
                    return False
        except Undecided:
            return False
        return True

    def truth(self, term: Term) -> bool:
        return self._truth_of(self.value(term))

    def value(self, term: Term) -> Any:
        if not isinstance(term, list):
            return term
        match term:
            case ["arg" | "keyword" | "unpassed" | "given" as source, name, *default]:
                return self._argument(source, name, default)
            case [operation, *operands] if operation in OPERATIONS:
                return self._apply(term, operation, [self.value(operand) for operand in operands])
            case ["item", depth]:
                return self.items[depth]
            case ["type", str() as name] if name in TYPES:
                return TYPES[name]
            case ["text"]:
                return Text()
            case ["not", operand]:
                return not self.truth(operand)
            case ["bool", operand]:
                return self.truth(operand)
            case ["and" | "or" as word, first, second]:
                left = self.value(first)
                return left if self._truth_of(left) == (word == "or") else self.value(second)
            case ["if", test, first, second]:
                return self.value(first if self.truth(test) else second)
            case ["list" | "tuple" as name, *items]:
                return TYPES[name](map(self._item, items))
            case ["dict", *flat]:
                keys = [self.value(key) for key in flat[::2]]
                self._apply(term, "set", keys)
                return dict(zip(keys, map(self._item, flat[1::2]), strict=True))
            case ["map", depth, items, test, result]:
                return self._map(depth, items, test, result)
            case ["fails", operation]:
                return self._fails(operation)
        raise Undecided

    def _argument(self, source: str, name: str, default: list[Term]) -> Any:
        if source != "arg" and name in self.defaults:
            # Whether `default_args` have reached this place isn't known.
            raise Undecided
        if source == "given":
            return name in self.arguments
        if source != "unpassed" and name in self.arguments:
            return self.arguments[name]
        if name in self.defaults:
            return self.defaults[name]
        return self.value(default[0])

    def _item(self, term: Term) -> Any:
        try:
            return self.value(term)
        except Undecided as undecided:
            return undecided

    def _truth_of(self, value: Any) -> bool:
        if is_plain(value, deep=False):
            return bool(value)
        if issubclass(type(value), Text | self.results | self.asset | re.Match):
            return True
        raise Undecided

    def _turns(self, depth: int, items: Term) -> Iterator[None]:
        for item in self._apply(items, "to_list", [self.value(items)]):
            self.items[depth], self.collections[depth] = item, items
            yield

    def _map(self, depth: int, items: Term, test: Term, result: Term) -> list[Any]:
        outer = dict(self.items), dict(self.collections)
        try:
            return [self.value(result) for _ in self._turns(depth, items) if self.truth(test)]
        finally:
            self.items, self.collections = outer

    def _fails(self, operation: Term) -> bool:
        try:
            self.value(operation)
        except Failed as failed:
            self.error = failed.error
            return failed.term is operation
        return False

    def _apply(self, term: Term, operation: str, operands: list[Any]) -> Any:
        if not self._can_apply(operation, operands):
            raise Undecided
        try:
            return OPERATIONS[operation](*operands)
        except Undecided:
            raise
        except Exception as error:
            raise Failed(term, error) from None

    def _can_apply(self, operation: str, operands: list[Any]) -> bool:
        if any(is_unknown(one) or type(one) in (Undecided, Failed) for one in operands):
            return False
        if operation == "is":
            return any(one is None or one is True or one is False for one in operands)
        if any(issubclass(type(one), self.results) for one in operands):
            return operation == "callable" or _asks_for_builtin(operation, operands)
        if any(type(one) is self.asset for one in operands):
            others = [one for one in operands if type(one) is not self.asset]
            return _same_for_any_asset(operation, operands) and is_plain(others, deep=True)
        is_lookup = operation == "[]" or (
            operation == "method" and operands[1] in ("get", "items", "keys", "values")
        )
        if is_lookup or (operation == "in" and type(operands[1]) is dict):
            return self._can_look_up(operands, 1 if operation == "in" else 0)
        return all(is_plain(one, deep=operation not in SHALLOW) for one in operands)

    def _can_look_up(self, operands: list[Any], position: int) -> bool:
        """A dict's values, and a list's items, needn't be known."""
        container = operands[position]
        others = operands[:position] + operands[position + 1 :]
        if type(container) is dict:
            others += container
        return is_plain(container, deep=False) and is_plain(others, deep=True)
