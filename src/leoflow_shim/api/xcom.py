"""References to tasks' results, and the inputs of dynamic mapping."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NoReturn

from leoflow_shim.api.members import airflow_has, undefined_member
from leoflow_shim.api.params import NOTSET
from leoflow_shim.api.wiring import Node, Wirable
from leoflow_shim.core.places import Place
from leoflow_shim.core.session import session
from leoflow_shim.symbolic.changed import current
from leoflow_shim.symbolic.concrete import plain_text
from leoflow_shim.symbolic.text import call_text
from leoflow_shim.symbolic.value import RuntimeValue

if TYPE_CHECKING:
    from leoflow_shim.api.label import EdgeModifier

RETURN_KEY = "return_value"


class XComArg(Wirable):
    """A reference to a task's result. Passing it in a templated argument makes that task upstream."""

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        return super().__new__(PlainXComArg if cls is XComArg else cls)

    def references(self) -> Iterator[PlainXComArg]:
        raise NotImplementedError

    @property
    def roots(self) -> list[Any]:
        return [reference.operator for reference in self.references()]

    @property
    def leaves(self) -> list[Any]:
        return self.roots

    def _connect(self, other: Any, upstream: bool, label: EdgeModifier | None) -> None:
        for task in self.roots:
            task._connect(other, upstream, label)

    def __deepcopy__(self, memo: object) -> XComArg:
        return self

    def _whole(self, method: str) -> XComArg:
        if isinstance(self, PlainXComArg) and self.key != RETURN_KEY:
            message = f"`{method}` works only on a task's whole return value"
            session.reject(ValueError, "invalid-mapping", message, "return that part from a task of its own")
        return self

    def map(self, f: Any) -> XComArg:
        if hasattr(f, "_leo_uncalled"):
            session.reject(
                ValueError, "invalid-mapping", "`map` takes a plain function", "remove its `@task`"
            )
        if isinstance(self, CombinedXComArg) and self.how == "map":
            return CombinedXComArg("map", self.sources, functions=(*self.functions, f))
        return CombinedXComArg("map", (self._whole("map"),), functions=(f,))

    def zip(self, *others: XComArg, fillvalue: Any = NOTSET) -> XComArg:
        return CombinedXComArg("zip", (self._whole("zip"), *others), fillvalue=fillvalue)

    def concat(self, *others: XComArg) -> XComArg:
        own = (
            self.sources
            if isinstance(self, CombinedXComArg) and self.how == "concat"
            else (self._whole("concat"),)
        )
        return CombinedXComArg("concat", (*own, *others))


class PlainXComArg(XComArg):
    def __init__(self, operator: Any, key: str = RETURN_KEY) -> None:
        self.operator = operator
        self.key = plain_text(key, "an XCom's key")

    def references(self) -> Iterator[PlainXComArg]:
        yield self

    def __getitem__(self, item: Any) -> PlainXComArg:
        if not isinstance(plain_text(item, "an XCom's key"), str):
            self._refuse_parts("indexed by position")
        return PlainXComArg(self.operator, item)

    def __iter__(self) -> NoReturn:
        self._refuse_parts("unpacked or looped over")

    def _refuse_parts(self, how: str) -> NoReturn:
        session.fail(
            TypeError,
            "invalid-wiring",
            f"the result of `{self.operator.task_id}` doesn't exist yet, so it can't be {how} here",
            'return a dict with `@task(multiple_outputs=True)` and pick its parts with `result["name"]`; '
            "to run a task for each item, use `expand`",
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, PlainXComArg) and (self.operator, self.key) == (other.operator, other.key)

    __hash__ = None  # type: ignore[assignment]

    def __str__(self) -> str:
        pulled = f"task_ids='{self.operator.task_id}', dag_id='{self.operator.dag_id}', key='{self.key}'"
        return f"{{{{ task_instance.xcom_pull({pulled}) }}}}"

    def __repr__(self) -> str:
        return f"XComArg({self.operator!r}{'' if self.key == RETURN_KEY else f', {self.key!r}'})"

    def _leo_text(self) -> str:
        return call_text("XComArg", (self.operator.task_id, self.key), {})

    def __getattr__(self, name: str) -> Any:
        if name in ("is_setup", "is_teardown", "on_failure_fail_dagrun"):
            return getattr(self.operator, name)
        if airflow_has(self, name):
            return undefined_member(self, name)
        raise AttributeError(f"a task's result has no attribute `{name}`; the task itself is its `.operator`")

    def __setattr__(self, name: str, value: Any) -> None:
        if name in ("is_setup", "is_teardown", "on_failure_fail_dagrun"):
            setattr(self.operator, name, value)
        else:
            super().__setattr__(name, value)

    def as_setup(self) -> PlainXComArg:
        self.operator.as_setup()
        return self

    def as_teardown(self, *, setups: Any = None, on_failure_fail_dagrun: Any = None) -> PlainXComArg:
        self.operator.as_teardown(setups=setups, on_failure_fail_dagrun=on_failure_fail_dagrun)
        return self

    def __enter__(self) -> Any:
        return self.operator.__enter__()

    def __exit__(self, *raised: object) -> None:
        self.operator.__exit__(*raised)


@dataclass(eq=False)
class CombinedXComArg(XComArg):
    how: Literal["map", "zip", "concat"]
    sources: tuple[XComArg, ...]
    functions: tuple[Any, ...] = ()
    fillvalue: Any = NOTSET

    def references(self) -> Iterator[PlainXComArg]:
        for source in self.sources:
            yield from source.references()

    def _leo_text(self) -> str:
        return call_text(self.how, (*self.sources, *self.functions), {})


@dataclass(eq=False)
class LiteralValue:
    """Not rendered as a template."""

    value: Any


@dataclass(eq=False)
class ExpandCall:
    """What `expand` or `expand_kwargs` was given, and where."""

    kind: Literal["expand", "expand_kwargs"]
    over: Any
    strict: bool
    place: Place

    @classmethod
    def of_arguments(cls, over: dict[str, Any], fixed: Mapping[str, Any]) -> ExpandCall:
        if not over:
            session.fail(
                TypeError, "invalid-mapping", "`expand` has nothing to expand over", "give it an argument"
            )
        for name, value in over.items():
            if name in fixed:
                message = f"`{name}` is both fixed and expanded over"
                session.reject(TypeError, "invalid-mapping", message, "give it only once", argument=name)
            if isinstance(value, str) or not isinstance(
                value, XComArg | MappedArgument | Mapping | Sequence | RuntimeValue
            ):
                message = f"`{name}` can't be expanded over a {type(value).__name__}"
                help = "give a list, a dict or a task's result; a fixed value belongs in `partial`"
                session.reject(ValueError, "invalid-mapping", message, help, argument=name)
        return cls("expand", over, False, session.here())._checked()

    @classmethod
    def of_dicts(cls, over: Any, strict: bool) -> ExpandCall:
        items = (
            over
            if isinstance(over, Sequence)
            else [over]
            if isinstance(over, XComArg | RuntimeValue)
            else [None]
        )
        if not all(isinstance(item, XComArg | Mapping | RuntimeValue) for item in items):
            message = "`expand_kwargs` takes a list of dicts, or a task's result"
            session.fail(TypeError, "invalid-mapping", message, "to map over single arguments, use `expand`")
        return cls("expand_kwargs", over, bool(strict), session.here())._checked()

    def _checked(self) -> ExpandCall:
        for reference in references_in(self.over):
            if reference.key != RETURN_KEY:
                message = (
                    f"a task can't be mapped over the key `{reference.key}` of `{reference.operator.task_id}`"
                )
                session.reject(
                    ValueError, "invalid-mapping", message, "return that part from a task of its own"
                )
        return self

    def direct_references(self) -> Iterator[PlainXComArg]:
        items = self.over.values() if self.kind == "expand" else self.over
        for item in [items] if isinstance(items, XComArg | RuntimeValue) else items:
            if isinstance(item, XComArg):
                yield from item.references()


@dataclass(eq=False)
class MappedArgument:
    """An argument of a mapped group's function: one item of what the group is expanded over."""

    group: Any
    key: str

    def _leo_text(self) -> str:
        return f"{self.group.group_id}[{self.key!r}]"

    def __repr__(self) -> str:
        session.stop(
            "invalid-mapping",
            f"`{self.key}` is turned into text here, but a mapped group gets it only when it runs",
            "pass it to a task by itself",
        )


def doubtful_references_in(value: Any, depth: int = 50) -> Iterator[PlainXComArg]:
    """The results that went into code that wasn't run, and may be in what that gave."""
    value = current(value)
    if isinstance(value, RuntimeValue):
        for result in value._leo.inside:
            yield from result.references()
        value = value._leo.carried
    if depth and isinstance(value, dict | list | tuple | set):
        for item in value.values() if isinstance(value, dict) else value:
            yield from doubtful_references_in(item, depth - 1)


def references_in(value: Any, depth: int = 50) -> Iterator[PlainXComArg]:
    """The results that Airflow finds in an argument: at any depth of lists, tuples, sets and dict values."""
    if isinstance(value, XComArg):
        yield from value.references()
    elif isinstance(value, MappedArgument):
        yield from value.group._leo_expansion.direct_references()
    elif depth and not isinstance(value, str):
        if isinstance(value, RuntimeValue):
            items: Any = value._leo.carried
        elif isinstance(value, Node):
            items = [getattr(value, field, None) for field in getattr(value, "template_fields", ())]
        else:
            items = (
                value.values()
                if isinstance(value, dict)
                else value
                if isinstance(value, list | tuple | set)
                else ()
            )
        for item in items:
            yield from references_in(item, depth - 1)
