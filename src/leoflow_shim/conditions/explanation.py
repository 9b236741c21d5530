"""Says why a condition holds. It names arguments and types, never values, which may be secrets."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from typing import Any

from leoflow_shim.conditions.evaluation import Evaluation
from leoflow_shim.conditions.operations import Undecided
from leoflow_shim.core.facts import Term
from leoflow_shim.core.suggest import did_you_mean

_COMPARISONS = {
    "<": ("less than", "at least"),
    "<=": ("at most", "greater than"),
    ">": ("greater than", "at most"),
    ">=": ("at least", "less than"),
}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_CONVERSIONS = {"to_list": "a list", "to_tuple": "a list", "to_set": "a set", "to_dict": "a dict"}
_CONVERSIONS |= {"unpack": "a dict", "int": "a whole number", "float": "a number", "to_duration": "a number"}
_CONVERSIONS |= {"to_time": "a `datetime.time`"}
_MOST_CHOICES = 12


def a_type(value: object) -> str:
    if value is None:
        return "None"
    name = type(value).__name__
    if name.endswith("XComArg"):
        return "a task's result"
    return f"an {name}" if name[0] in "aeiouAEIOU" else f"a {name}"


class Explanation:
    """The reasons for conditions that `evaluation` has just found to hold."""

    def __init__(self, evaluation: Evaluation, conditions: Sequence[Term]) -> None:
        self._evaluation = evaluation
        self._reasons: list[str] = []
        # The arguments that take part, the most telling one last.
        self.arguments: list[str] = []
        self.help: str | None = None
        for condition in conditions:
            with contextlib.suppress(Undecided):
                self._explain(condition)

    @property
    def text(self) -> str:
        reasons = list(dict.fromkeys(self._reasons))
        if not reasons:
            return "they don't fit together"
        # "`x` is given" adds nothing to another reason about `x`.
        for reason in list(reasons):
            subject = reason.removesuffix("is given")
            if subject != reason and sum(subject in other for other in reasons) > 1:
                reasons.remove(reason)
        return " and ".join(reasons)

    def _explain(self, term: Term) -> None:
        evaluation = self._evaluation
        match term:
            case ["each", *_]:
                pass
            case ["not" | "bool", operand]:
                self._explain(operand)
            case ["and" | "or" as word, first, second]:
                is_decisive = word == "or"
                if evaluation.truth(first) == is_decisive or evaluation.truth(second) != is_decisive:
                    self._explain(first)
                if evaluation.truth(first) != is_decisive:
                    self._explain(second)
            case ["if", test, first, second]:
                taken = first if evaluation.truth(test) else second
                self._explain(taken if self._names(taken) else test)
            case _ if names := self._names(term):
                self.arguments += names
                self._reasons.append(self._reason(term, evaluation.truth(term)))

    def _reason(self, term: Term, is_true: bool) -> str:
        value = self._evaluation.value
        negation = "" if is_true else "n't"
        match term:
            case ["fails", operation]:
                return self._failure(operation)
            case ["is", operand, None]:
                return f"{self._subject(operand)} {'has no value' if is_true else 'is given'}"
            case ["given", name]:
                return f"`{name}` is{negation} given"
            case ["callable" | "inspect.isfunction", operand] if not is_true:
                self.help = "give the function itself, without calling it"
                return f"{self._subject(operand)} is {a_type(value(operand))}, not a function"
            case ["isinstance", operand, kinds]:
                wanted = value(kinds) if isinstance(value(kinds), tuple) else (value(kinds),)
                names = [kind.__name__ for kind in wanted if kind.__name__ != "Other"]
                if names and not is_true:
                    self.help = f"give a value of type {' or '.join(names)}"
                return f"{self._subject(operand)} is {a_type(value(operand))}"
            case ["in", operand, choices] if not self._names(choices):
                return self._choice(operand, value(choices), negation)
            case ["in", item, operand] if not self._names(item):
                return f"{self._subject(operand)} {'has' if is_true else 'lacks'} `{value(item)}`"
            case ["==", ["attribute", operand, "__name__"], "<lambda>"]:
                return f"{self._subject(operand)} is{negation} a lambda"
            case ["==" | "is", operand, other] if not self._names(other) and len(self._names(operand)) == 1:
                return (
                    f"{self._subject(operand)} is{negation} `{getattr(value(other), 'name', value(other))}`"
                )
            case ["<=", items, choices] if (
                not is_true and isinstance(value(items), set) and not self._names(choices)
            ):
                return self._stray_item(items, value(choices))
            case [str() as sign, limit, operand] if sign in _MIRRORED and not self._names(limit):
                return self._reason([_MIRRORED[sign], operand, limit], is_true)
            case [str() as sign, operand, limit] if sign in _COMPARISONS and len(self._names(operand)) == 1:
                bound = self._subject(limit) if self._names(limit) else value(limit)
                return f"{self._subject(operand)} is {_COMPARISONS[sign][not is_true]} {bound}"
            case ["arg" | "keyword" | "item" | "list" | "tuple", *_]:
                if isinstance(value(term), bool):
                    return f"{self._subject(term)} is {value(term)}"
                return f"{self._subject(term)} {'is given' if is_true else 'is missing or empty'}"
        return self._vaguely(term)

    def _vaguely(self, term: Term) -> str:
        names = self._names(term)
        if len(names) == 1:
            return f"the value of `{names[0]}` isn't allowed"
        given = [name for name in names if name in self._evaluation.arguments]
        if not given:
            return f"none of {_listed(names, 'and')} is given"
        if len(given) == len(names):
            return f"{_listed(names, 'and')} conflict"
        return f"the combination of {_listed(names, 'and')} isn't allowed"

    def _failure(self, operation: Term) -> str:
        value = self._evaluation.value
        match operation:
            case ["member", choices, operand]:
                return self._choice(operand, [one.value for one in value(choices)], "n't")
            case ["[]", choices, operand] if not self._names(choices) and not isinstance(choices, str):
                return self._choice(operand, getattr(value(choices), "__members__", value(choices)), "n't")
            case ["[]", operand, str() as key]:
                return f"{self._subject(operand)} has no key `{key}`"
            case ["attribute" | "method", operand, name, *_] if not hasattr(value(operand), name):
                return f"{self._subject(operand)} is {a_type(value(operand))}, which has no `{name}`"
            case [str() as name, operand] if name in _CONVERSIONS:
                return f"{self._subject(operand)} can't be read as {_CONVERSIONS[name]}"
        for operand in operation[1:]:
            if self._names(operand) and isinstance(self._evaluation.error, TypeError):
                return f"{self._subject(operand)} can't be {a_type(value(operand))}"
        return self._vaguely(operation)

    def _choice(self, operand: Term, choices: Any, negation: str) -> str:
        allowed = [str(getattr(one, "value", one)) for one in choices]
        if isinstance(choices, set):
            allowed.sort()
        if negation:
            given = str(self._evaluation.value(operand))
            self.help = did_you_mean(given, allowed, "use one of those values")
        more = " or others" if len(allowed) > _MOST_CHOICES else ""
        return f"{self._subject(operand)} is{negation} {_listed(allowed[:_MOST_CHOICES], 'or')}{more}"

    def _stray_item(self, items: Term, choices: set[Any]) -> str:
        evaluation = self._evaluation
        allowed = sorted(str(one) for one in choices if one is not None)
        self.help = f"use only {', '.join(allowed)}"
        given = [name for name in self._names(items) if name in evaluation.arguments]
        return f"an item of {_listed(given or self._names(items), 'or')} isn't allowed"

    def _subject(self, term: Term) -> str:
        match term:
            case ["len", operand]:
                return f"the length of {self._subject(operand)}"
            case ["item", _]:
                return f"an item of {_listed(self._names(term), 'or')}"
            case ["[]" | "attribute" | "method", operand, *rest] if self._names(operand):
                is_whole = term[0] == "method" and rest[0] != "get"
                return (
                    self._subject(operand) if is_whole else f"a part of {_listed(self._names(operand), 'or')}"
                )
        return _listed(self._names(term), "or")

    def _names(self, term: Term) -> list[str]:
        """The arguments that the term's value comes from."""
        match term:
            case ["arg" | "keyword" | "given", name, *_]:
                return [name]
            case ["item", depth]:
                return self._names(self._evaluation.collections.get(depth))
            case ["map", _, items, *_]:
                return self._names(items)
            case ["if", test, first, second]:
                with contextlib.suppress(Undecided):
                    return self._names(first if self._evaluation.truth(test) else second) or self._names(test)
        names: list[str] = []
        for operand in term[1:] if isinstance(term, list) else ():
            names += self._names(operand)
        return list(dict.fromkeys(names))


def _listed(names: Sequence[str], word: str) -> str:
    quoted = [f"`{name}`" for name in names]
    if len(quoted) < 2:
        return "".join(quoted)
    return f"{', '.join(quoted[:-1])} {word} {quoted[-1]}"
