"""Names from packages that aren't imported when compiling, and what may be done with them."""

from __future__ import annotations

import re
import sys
from functools import cache
from typing import Any

from leoflow_shim.api.context import scope
from leoflow_shim.api.wiring import Node, Wirable
from leoflow_shim.runtime.assumptions import Source, note_unknown_outcome, warn_of_effect
from leoflow_shim.runtime.environment import Environ, connection
from leoflow_shim.runtime.files import CONNECTS
from leoflow_shim.runtime.library import LOG_METHODS
from leoflow_shim.runtime.text import call_text, name_of, text_of
from leoflow_shim.runtime.value import Runtime, State, holds, need, unknown
from leoflow_shim.session import session

_GENERATORS = frozenset({"gusty", "dagfactory", "cosmos", "airflow_declarative", "boundary_layer"})
_OPERATOR_MODULE = re.compile(r"\.(operators|sensors|transfers)\.|(Operator|Sensor)(Async)?$")
_HTTP_CALL = re.compile(r"(requests|httpx)\.(get|post|put|patch|delete|head|request)")
_REAL_IMPORTS_CURE = (
    "list the package under `real_imports:` in leoflow.yaml, so that it runs against the shim"
)


def _is_class_name(name: str) -> bool:
    return name.lstrip("_")[:1].isupper() and not name.isupper()


def _is_catalogued(path: str) -> bool:
    """Another version of a package than the catalog's may have operators that the catalog lacks."""
    doubted = session.catalog.package_of(path) in session.other_versions
    return session.catalog.covers(path) and not (doubted and session.catalog.resolve(path) is None)


class Foreign(Runtime):
    """A module, class, function or constant, known only by its dotted path."""

    __slots__ = ("_leo_module", "_leo_values")
    _leo_module: bool
    _leo_values: dict[str, Any]
    _leo_callable = True

    def __init__(self, path: str, *, module: bool = False, values: dict[str, Any] | None = None) -> None:
        package = path if path.startswith("airflow.") else path.partition(".")[0]
        super().__init__(State(path, frozenset({Source("import", package)})))
        object.__setattr__(self, "_leo_module", module)
        object.__setattr__(self, "_leo_values", dict(values or {}))

    def _leo_truthy(self) -> bool:
        return self._leo_module or _is_class_name(self._leo.text.rpartition(".")[2])

    def __bool__(self) -> bool:
        return self._leo_truthy() or bool(need(self, "a condition"))

    def __getattr__(self, name: str) -> Any:
        if name == "__name__":
            return self._leo.text if self._leo_module else self._leo.text.rpartition(".")[2]
        if name.startswith("__") and name.endswith("__") and name != "__version__":
            raise AttributeError(name)
        if name not in self._leo_values:
            self._leo_values[name] = Foreign(f"{self._leo.text}.{name}")
        return self._leo_values[name]

    def __setattr__(self, name: str, value: object) -> None:
        session.changed_process = True
        self._leo_values[name] = value

    def __hash__(self) -> int:
        return hash(self._leo.text)

    def __eq__(self, other: object) -> Any:
        if isinstance(other, Foreign) and self._leo.text == other._leo.text:
            return True
        if self._leo_truthy() or sys._getframe(1).f_globals.get("__name__") in ("typing", "dataclasses"):
            return False
        return super().__eq__(other)

    def __instancecheck__(self, value: object) -> bool:
        if isinstance(value, Runtime):
            return value._leo.text.startswith(f"{self._leo.text}(") or bool(need(value, "`isinstance`"))
        return any(getattr(kind, "_leo_path", None) == self._leo.text for kind in type(value).__mro__)

    def __mro_entries__(self, bases: object) -> tuple[type]:
        path = self._leo.text
        return (_operator_class(path) if _OPERATOR_MODULE.search(path) else _opaque_base(path),)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        path = self._leo.text
        owner, _, name = path.rpartition(".")
        # The catalog knows every operator in the packages that it covers.
        if "task_id" in kwargs and not _is_catalogued(owner if name == "partial" else path):
            if name == "partial":
                return _operator_class(owner).partial(*args, **kwargs)
            if _is_class_name(name):
                return _operator_class(path)(*args, **kwargs)
        text = call_text(path, args, kwargs)
        if path.startswith("airflow.") and re.search(
            r"\.(get_connection(_from_secrets)?|Connection\.get)$", path
        ):
            return connection(text, next(iter([*args, *kwargs.values()]), None))
        if _HTTP_CALL.fullmatch(path):
            warn_of_effect(text, CONNECTS)
            # Importing the package wouldn't make the answer known.
            effect = Source("effect", f"a call that {CONNECTS}")
            return symbolic_call(path, frozenset({effect}), args, kwargs)
        if name == "load_dotenv":
            session.changed_process = Environ.loaded_from_file = True
        return symbolic_call(path, self._leo.sources, args, kwargs)


def symbolic_call(
    path: str, sources: frozenset[Source], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Runtime:
    _refuse_structure(path, args, kwargs)
    note_unknown_outcome(sources)
    result = unknown(call_text(path, args, kwargs), min(sources), args, kwargs)
    result._leo.handed = () if path.rpartition(".")[2] in LOG_METHODS else (*args, *kwargs.values())
    result._leo.instance = _is_class_name(path.rpartition(".")[2])
    result._leo.attribute = path.rpartition(".")[2]
    return result


def _refuse_structure(path: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
    from leoflow_shim.api.dag import DAG

    given = (*args, *kwargs.values())
    name = path.rpartition(".")[2]
    if name in LOG_METHODS:
        return
    generator = path.partition(".")[0] in _GENERATORS and not name.endswith(("Config", "Mapping"))
    if generator or name in ("DAG", "dag"):
        reason = "generates DAGs or tasks"
    elif named := [key for key in ("dag_id", "group_id", "task_id") if key in kwargs]:
        if session.catalog.covers(path) and named != ["group_id"]:
            return
        reason = f"is given `{named[0]}=`, so it may build part of a DAG"
    elif holds(given, (DAG, Node)):
        reason = "is given a DAG or a task, so it may change the graph"
    elif any(type(value) is dict and value.get("__builtins__") is session.builtins for value in given):
        reason = "is given `globals()`, so it may register DAGs"
    else:
        return
    cure = (
        "build these tasks with operators and TaskGroup"
        if path.startswith("airflow.")
        else _REAL_IMPORTS_CURE
    )
    message = f"`{path}` {reason}, and it isn't imported when compiling"
    session.stop("opaque-structure", message, cure, cause=f"the package `{path.partition('.')[0]}`")


def check_discarded(result: Runtime) -> None:
    """Inside a DAG, a call that is made only for its effect may well be adding tasks."""
    state = result._leo
    packages = [source.name for source in state.sources if source.kind == "import"]
    # A function of Airflow's, such as `mask_secret`, may be handed a value from any package.
    if (
        not packages
        or state.attribute is None
        or any(s.startswith("airflow.") for s in (state.text, packages[0]))
    ):
        return
    if holds(state.handed, Wirable) or (scope.dags and not state.instance):
        session.stop(
            "opaque-structure",
            f"`{state.text}` may add tasks or edges, and it isn't imported when compiling",
            f"move the call out of the DAG, or {_REAL_IMPORTS_CURE}",
            cause=f"the package `{packages[0]}`",
        )


class Decorated(Runtime):
    """A function under a decorator that we don't import. It can be a task's callable, but not be called."""

    __slots__ = ("__wrapped__",)
    _leo_callable = True

    @classmethod
    def of(cls, decorator: Runtime, definition: Any) -> Any:
        if isinstance(definition, type) and issubclass(definition, Node):
            return definition
        if decorator._leo.text.partition(".")[0] in _GENERATORS:
            _refuse_structure(decorator._leo.text, (), {})
        state = State(f"{decorator._leo.text}({text_of(definition)})", decorator._leo.sources)
        if isinstance(definition, type):
            return Runtime(state)
        decorated = cls(state)
        object.__setattr__(decorated, "__wrapped__", getattr(definition, "__wrapped__", definition))
        return decorated

    def __bool__(self) -> bool:
        return True

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        session.stop(
            "opaque-structure",
            f"`{self._leo.text}` is called here, and its decorator isn't imported when compiling",
            _REAL_IMPORTS_CURE,
            cause=f"the package `{min(self._leo.sources).name}`",
        )


class _OpaqueType(type):
    """For the project's classes that derive from one we don't import. Their instances are unknown."""

    def __getattr__(cls, name: str) -> Any:
        if name.startswith(("__", "_leo")):
            raise AttributeError(name)
        return Foreign(f"{cls._leo_path}.{name}")

    def __call__(cls, /, *args: Any, **kwargs: Any) -> Any:
        if "task_id" in kwargs and not session.catalog.covers(cls._leo_path):
            return _operator_class(name_of(cls))(*args, **kwargs)
        result = symbolic_call(name_of(cls), Foreign(cls._leo_path)._leo.sources, args, kwargs)
        result._leo.instance = True
        return result


def base_class(value: Runtime) -> type:
    """What a class derives from in the place of a run-time value."""
    state = value._leo
    # Such as SQLAlchemy's `declarative_base()`. A decorated class is the project's, and may build tasks.
    if state.attribute and state.sources and all(source.kind == "import" for source in state.sources):
        return _opaque_base(state.text)
    return need(value, "a base class")  # type: ignore[no-any-return]


@cache
def _opaque_base(path: str) -> type:
    members = {"_leo_path": path, "__init_subclass__": classmethod(lambda cls, **options: None)}
    return _OpaqueType(path.rpartition(".")[2], (), members)


def _operator_class(path: str) -> Any:
    from leoflow_shim.api.catalog_operator import uncatalogued_class

    return uncatalogued_class(path)
