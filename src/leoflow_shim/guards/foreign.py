"""Names from packages that aren't imported when compiling, and what may be done with them."""

from __future__ import annotations

import re
import types
from typing import Any

from leoflow_shim.api.catalog_operator import uncatalogued_class
from leoflow_shim.api.refusals import check_keywords
from leoflow_shim.api.validation.kubernetes_models import check_model
from leoflow_shim.api.validation.schedules import check_symbolic_call
from leoflow_shim.api.wiring import Node
from leoflow_shim.core.call_chains import Chain
from leoflow_shim.core.problems import blame_package
from leoflow_shim.core.session import session
from leoflow_shim.guards.handover import hand_over, keep
from leoflow_shim.guards.provider_helpers import help_for
from leoflow_shim.guards.unknown_classes import unknown_base
from leoflow_shim.guards.unmade import (
    GENERATORS,
    is_class_name,
    package_that_may_build,
    refuse_structure,
    unmade_call,
)
from leoflow_shim.symbolic.assumptions import Source, warn_of_effect
from leoflow_shim.symbolic.call_pins import arguments_text, follow
from leoflow_shim.symbolic.concrete import need
from leoflow_shim.symbolic.decorated import REAL_IMPORTS_HELP, Decorated
from leoflow_shim.symbolic.environment import connection, environ
from leoflow_shim.symbolic.files import CONNECTS
from leoflow_shim.symbolic.outcomes import may_raise
from leoflow_shim.symbolic.state import ValueState
from leoflow_shim.symbolic.text import call_text, name_of, text_of
from leoflow_shim.symbolic.value import RuntimeValue, unknown

_OPERATOR_MODULE = re.compile(r"\.(operators|sensors|transfers)\.|(Operator|Sensor)(Async)?$")
_HTTP_CALL = re.compile(r"(requests|httpx)\.(get|post|put|patch|delete|head|request)")
# What their decorators mark is called only in a test run.
_TEST_PACKAGES = frozenset({"pytest", "pytest_asyncio"})
_GETS_CONNECTION = re.compile(r"airflow\..*\.(get_connection(_from_secrets)?|Connection\.get)")


def _is_catalogued(path: str) -> bool:
    """Another version of a package than the catalog's may have operators that the catalog lacks."""
    doubted = session.catalog.package_of(path) in session.other_versions
    return session.catalog.covers(path) and not (doubted and session.catalog.resolve(path) is None)


class Foreign(RuntimeValue):
    """A module, class, function or constant, known only by its dotted path.

    A `definition` is known to be a module, a class or a function, and so is true and equal only to itself.
    """

    __slots__ = ("_leo_module", "_leo_values")
    _leo_module: bool
    _leo_values: dict[str, Any]

    def __init__(
        self,
        path: str,
        *,
        module: bool = False,
        definition: bool = False,
        values: dict[str, Any] | None = None,
    ) -> None:
        package = path if path.startswith("airflow.") else path.partition(".")[0]
        sources = frozenset({Source("import", package)})
        super().__init__(ValueState(path, sources, definition=definition or module))
        if not module:
            follow(self._leo, Chain.named(path))
        object.__setattr__(self, "_leo_module", module)
        object.__setattr__(self, "_leo_values", dict(values or {}))

    def _leo_attribute(self, name: str) -> Any:
        """Its path doesn't tell even its `__name__`, since a library may offer one thing under many names."""
        if self._leo.before_pin and hasattr(self._leo.shadow, name):
            return super()._leo_attribute(name)
        if name not in self._leo_values:
            may_raise(f"{self._leo.text}.{name}")
            self._leo_values[name] = Foreign(f"{self._leo.text}.{name}")
        return self._leo_values[name]

    def __setattr__(self, name: str, value: object) -> None:
        session.changed_process = True
        self._leo_values[name] = value
        keep(self._leo, value)

    def __mro_entries__(self, bases: object) -> tuple[type]:
        path = self._leo.text
        if _OPERATOR_MODULE.search(path):
            return (uncatalogued_class(path),)
        return (unknown_base(path, min(self._leo.sources)),)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        path = self._leo.text
        owner, _, name = path.rpartition(".")
        # The catalog knows every operator in the packages that it covers.
        if "task_id" in kwargs and not _is_catalogued(owner if name == "partial" else path):
            if name == "partial":
                return uncatalogued_class(owner).partial(*args, **kwargs)
            if is_class_name(name):
                return uncatalogued_class(path)(*args, **kwargs)
        check_keywords(path, kwargs)
        check_model(path, args, kwargs)
        check_symbolic_call(path, args, kwargs)
        chain = Chain.named(path).call(arguments_text(args, kwargs))
        result = self._leo_unmade(args, kwargs)
        follow(result._leo, chain)
        return result

    def _leo_unmade(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> RuntimeValue:
        path = self._leo.text
        text = call_text(path, args, kwargs)
        if _GETS_CONNECTION.fullmatch(path):
            return connection(text, next(iter([*args, *kwargs.values()]), None))
        if _HTTP_CALL.fullmatch(path):
            warn_of_effect(text, CONNECTS)
            # Importing the package wouldn't make the answer known.
            return unmade_call(path, frozenset({Source("effect", f"a call that {CONNECTS}")}), args, kwargs)
        environ.note_call(path.rpartition(".")[2], args, kwargs)
        return unmade_call(path, self._leo.before_pin or self._leo.sources, args, kwargs)


class _DecoratedFunction(Decorated):
    __slots__ = ()

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if package := package_that_may_build(self._leo):
            message = f"`{self._leo.text}` is called here, and its decorator isn't imported when compiling"
            help = help_for(package) if package.startswith("airflow.") else REAL_IMPORTS_HELP
            session.stop("opaque-structure", message, help, **blame_package(package))
        chain = Chain.named(name_of(self.__wrapped__)).call(arguments_text(args, kwargs))
        result = self._left_uncalled(call_text(self._leo.text, args, kwargs), self, *args, *kwargs.values())
        follow(result._leo, chain)
        return result

    def __get__(self, instance: object, owner: object = None) -> Any:
        """In a class, the decorator may have made it a property."""
        if instance is None and not session.loading:
            return self
        function = self.__wrapped__
        if instance is not None and isinstance(function, types.FunctionType):
            function = types.MethodType(function, instance)
        return self._left_uncalled(self._leo.text, function)

    def _left_uncalled(self, text: str, *given: object) -> RuntimeValue:
        result = unknown(text, min(self._leo.sources), given[1:])
        may_raise(text)
        hand_over(result._leo, given, changes=True)
        return result


def decorate(decorator: RuntimeValue, definition: Any) -> Any:
    """Applies a decorator that isn't imported to a function or a class."""
    if isinstance(definition, type) and issubclass(definition, Node):
        return definition
    if decorator._leo.text.partition(".")[0] in GENERATORS:
        refuse_structure(decorator._leo.text, (), {})
    state = ValueState(f"{text_of(decorator)}({text_of(definition)})", decorator._leo.sources)
    state.made_from = (decorator, definition)
    may_raise(state.text)
    may_call = decorator._leo.text.partition(".")[0] not in _TEST_PACKAGES
    if may_call:
        keep(state, definition)
    if isinstance(definition, type):
        # Its methods run no sooner than the class is used.
        state.carried = (definition,)
        return RuntimeValue(state)
    if may_call and package_that_may_build(state):
        hand_over(state, (definition,), changes=False, trusting=True)
    decorated = _DecoratedFunction(state)
    object.__setattr__(decorated, "__wrapped__", getattr(definition, "__wrapped__", definition))
    return decorated


def base_class(value: RuntimeValue) -> type:
    """What a class derives from in the place of a run-time value."""
    state = value._leo
    if state.of_class and state.attribute == state.of_class.__name__ and not state.instance:
        return state.of_class  # type: ignore[no-any-return]
    # Such as SQLAlchemy's `declarative_base()`. A decorated class is the project's, and may build tasks.
    if state.attribute and state.sources and all(source.kind == "import" for source in state.sources):
        return unknown_base(state.text, min(state.sources))
    return need(value, "a base class")  # type: ignore[no-any-return]
