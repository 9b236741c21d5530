"""Params of DAGs and tasks."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, MutableMapping
from typing import Any

from leoflow_shim.api import airflow2_checks
from leoflow_shim.api.keeping import deep_copy, have_same_contents
from leoflow_shim.api.members import undefined_member
from leoflow_shim.core.exceptions import airflow_exception
from leoflow_shim.core.session import session
from leoflow_shim.symbolic.changed import holds_runtime
from leoflow_shim.symbolic.concrete import opened


class ArgNotSet:
    def _leo_text(self) -> str:
        return "NOTSET"


NOTSET: Any = ArgNotSet()


class Param:
    @airflow2_checks.signature("Param", leading=2)
    def __init__(
        self, default: Any = NOTSET, description: Any = None, source: Any = None, **schema: Any
    ) -> None:
        # Airflow 2 only warns.
        if default is not NOTSET and not holds_runtime(default) and session.airflow_version != 2:
            try:
                json.dumps(default)
            except (TypeError, ValueError) as error:
                session.reject(
                    airflow_exception("ParamValidationError"),
                    "invalid-argument",
                    f"a param's default must be JSON: {error}",
                    "give it as text, a number, a list or a dict",
                    argument="params",
                )
        self.value = default
        self.description = description
        self.schema = schema.get("schema", schema)

    def __getattr__(self, name: str) -> Any:
        return undefined_member(self, name)

    @property
    def has_value(self) -> bool:
        return self.value is not NOTSET and self.value is not None

    def problem(self) -> str | None:
        """Why the default can't serve for a run that nobody is there to configure."""
        if self.value is NOTSET:
            return "it has no default"
        if not self.schema or holds_runtime((self.value, self.schema)):
            return None
        import jsonschema

        try:
            jsonschema.validate(self.value, self.schema, format_checker=jsonschema.FormatChecker())
        except (jsonschema.ValidationError, jsonschema.SchemaError) as error:
            return error.message
        return None

    def resolve(self, value: Any = NOTSET, suppress_exception: bool = False) -> Any:
        if value is not NOTSET:
            self.value = value
        if (problem := self.problem()) and not suppress_exception:
            raise airflow_exception("ParamValidationError")(problem)
        return None if problem else self.value


class InheritedParam(Param):
    """A task's copy of one of its DAG's params. A later change to either doesn't show in the other."""

    def __init__(self, original: Param) -> None:
        vars(self).update(deep_copy(vars(original)))

    def is_copy_of(self, other: Param | None) -> bool:
        return other is not None and have_same_contents(vars(self), vars(other))


class ParamsDict(MutableMapping[str, Any]):
    def __init__(self, dict_obj: Any = None, suppress_exception: bool = False) -> None:
        self.declared: dict[str, Param] = {}
        if dict_obj is not None:
            self._leo_declare(opened(dict_obj, "the names of params") or {})

    def _leo_declare(self, given: Any) -> None:
        if not isinstance(given, Mapping):
            message = f"`params` must be a dict, not a {type(given).__name__}"
            session.fail(
                TypeError, "invalid-argument", message, "write `params={name: default}`", argument="params"
            )
        if not all(name is None or isinstance(name, str | int | float) for name in given):
            message = "a param's name must be text"
            session.fail(TypeError, "invalid-argument", message, "put it in quotes", argument="params")
        self.declared = {
            name: value if isinstance(value, Param) else Param(value) for name, value in given.items()
        }

    def __getattr__(self, name: str) -> Any:
        return undefined_member(self, name)

    def __getitem__(self, key: str) -> Any:
        return self.declared[key].resolve()

    def __setitem__(self, key: str, value: Any) -> None:
        if key in self.declared and not isinstance(value, Param):
            self.declared[key].resolve(value)
        else:
            self.declared[key] = value if isinstance(value, Param) else Param(value)

    def __delitem__(self, key: str) -> None:
        del self.declared[key]

    def __contains__(self, key: object) -> bool:
        return key in self.declared

    def __iter__(self) -> Iterator[str]:
        return iter(self.declared)

    def __len__(self) -> int:
        return len(self.declared)

    def items(self) -> Any:
        return self.declared.items()

    def values(self) -> Any:
        return self.declared.values()

    def for_task(self) -> ParamsDict:
        inherited = ParamsDict()
        for name, param in self.declared.items():
            inherited.declared[name] = InheritedParam(param)
        return inherited

    def get_param(self, key: str) -> Param:
        return self.declared[key]

    def dump(self) -> dict[str, Any]:
        return {name: param.resolve(suppress_exception=True) for name, param in self.declared.items()}


class DagParam:
    """An argument of a `@dag` function: its value comes with the run."""

    def __init__(self, current_dag: Any, name: str, default: Any = NOTSET) -> None:
        if default is not NOTSET:
            current_dag.params[name] = default
        self.name = name

    def _leo_text(self) -> str:
        return f"params[{self.name!r}]"

    def __repr__(self) -> str:
        session.stop(
            "invalid-argument",
            f"the DAG param `{self.name}` is turned into text while the file loads, which in Airflow gives "
            "`<DagParam object at 0x...>`",
            f"write `{{{{ params.{self.name} }}}}` in a templated argument, or pass the param by itself",
        )
