"""The project's classes whose base, or decorator, isn't imported when compiling."""

from __future__ import annotations

import functools
import types
from collections.abc import Iterable, Iterator
from typing import Any

from leoflow_shim.api.catalog_operator import uncatalogued_class
from leoflow_shim.core.call_chains import Chain
from leoflow_shim.core.session import session
from leoflow_shim.guards.handover import hand_over, keep
from leoflow_shim.guards.unmade import unmade_call
from leoflow_shim.symbolic.assumptions import Source
from leoflow_shim.symbolic.call_pins import arguments_text, follow
from leoflow_shim.symbolic.decorated import Decorated
from leoflow_shim.symbolic.outcomes import may_raise
from leoflow_shim.symbolic.state import ValueState
from leoflow_shim.symbolic.text import call_text, name_of
from leoflow_shim.symbolic.value import RuntimeValue

_CODE = (types.FunctionType, staticmethod, classmethod, property, functools.cached_property, Decorated)


class UnknownBase(type):
    """The real base may rework the class's members, as an enum or an ORM does, so only its code is known."""

    _leo_path: str
    _leo_source: Source
    # Airflow's own bases, such as BaseNotifier, leave the members as they are written.
    _leo_airflows: bool

    def __getattribute__(cls, name: str) -> Any:
        if name.startswith(("__", "_leo")) or name in ("mro", "_abc_impl", "_is_protocol"):
            return super().__getattribute__(name)
        member = _member(cls, name)
        if isinstance(member, _CODE) or (cls._leo_airflows and member is not _MISSING):
            return super().__getattribute__(name)
        written = {} if member is _MISSING else {name: member}
        owner = call_text(name_of(cls), (), written) if written else name_of(cls)
        state = ValueState(f"{owner}.{name}", frozenset({cls._leo_source}), attribute=name, of_class=cls)
        follow(state, Chain.named(f"{name_of(cls)}.{name}"))
        return RuntimeValue(state)

    def _leo_unknown(cls) -> RuntimeValue:
        return RuntimeValue(
            ValueState(name_of(cls), frozenset({cls._leo_source}), attribute="", of_class=cls)
        )

    def __iter__(cls) -> Iterator[Any]:
        members = cls._leo_unknown()
        follow(members._leo, Chain.named(name_of(cls)))
        return iter(members)

    def __dir__(cls) -> Iterable[str]:
        return super().__dir__() if cls._leo_airflows else dir(cls._leo_unknown())

    def __contains__(cls, item: object) -> bool:
        return item in cls._leo_unknown()

    def __getitem__(cls, key: object) -> Any:
        part = cls._leo_unknown()[key]
        # As for a generic class, it may serve as a base.
        part._leo.attribute = cls.__name__
        return part

    def __call__(cls, /, *args: Any, **kwargs: Any) -> Any:
        if "task_id" in kwargs and not session.catalog.covers(cls._leo_path):
            operator: Any = uncatalogued_class(name_of(cls))
            return operator(*args, **kwargs)
        chain = Chain.named(name_of(cls)).call(arguments_text(args, kwargs))
        made = unmade_call(name_of(cls), frozenset({cls._leo_source}), args, kwargs, of_class=cls)
        made._leo.instance = True
        follow(made._leo, chain)
        return Instance(made._leo)


_MISSING = object()


def _member(kind: type, name: str) -> Any:
    for owner in kind.__mro__:
        if name in vars(owner):
            return vars(owner)[name]
    return _MISSING


class Instance(RuntimeValue):
    """An object of such a class. Its methods and properties are the project's code, and aren't run."""

    __slots__ = ()

    def __getattr__(self, name: str) -> Any:
        result = super().__getattr__(name)
        member = _member(self._leo.of_class, name)
        if isinstance(member, _CODE):
            hand_over(ValueState(result._leo.text, result._leo.sources), (member,), changes=False)
        return result


def _derived(cls: Any, /, **options: object) -> None:
    """The real base may refuse the class, or call its hooks for a subclass."""
    may_raise(cls._leo_path)
    keep(cls._leo_unknown()._leo, cls)
    hooks = [
        member for name, member in vars(cls.__mro__[1]).items() if "subclass" in name or name == "__new__"
    ]
    hand_over(
        ValueState(name_of(cls), frozenset({cls._leo_source})), tuple(hooks), changes=False, trusting=True
    )


@functools.cache
def unknown_base(path: str, source: Source) -> type:
    members = {
        "_leo_path": path,
        "_leo_source": source,
        "_leo_airflows": path.startswith("airflow."),
        "__init_subclass__": classmethod(_derived),
    }
    return UnknownBase(path.rpartition(".")[2], (), members)
