"""`@task_group`, plain and mapped."""

from __future__ import annotations

import functools
import inspect
from typing import Any

from leoflow_shim.api.documents import docstring
from leoflow_shim.api.group import TaskGroup
from leoflow_shim.api.taskflow import check_mapped_names
from leoflow_shim.api.xcom import ExpandCall, MappedArgument
from leoflow_shim.core.session import session
from leoflow_shim.symbolic.decorated import Decorated
from leoflow_shim.symbolic.value import RuntimeValue


class GroupFactory:
    _leo_uncalled = True

    def __init__(self, function: Any, options: dict[str, Any], fixed: dict[str, Any] | None = None) -> None:
        self.function = function
        self.__name__ = (function.__wrapped__ if isinstance(function, Decorated) else function).__name__
        self._options = {"group_id": self.__name__, **options}
        self._fixed = fixed or {}

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._fill(self._group(), args, kwargs)

    def _group(self) -> TaskGroup:
        group = TaskGroup(add_suffix_on_collision=True, **self._options)
        for name in ("tooltip", "doc_md") if (text := docstring(self.function)) else ():
            if not isinstance(getattr(group, name), RuntimeValue) and not getattr(group, name):
                setattr(group, name, text)
        return group

    def _fill(self, group: TaskGroup, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        with group:
            returned = self.function(*args, **kwargs)
            for reference in group._leo_expansion.direct_references() if group._leo_expansion else ():
                group.set_upstream(reference.operator)
        return group if returned is None else returned

    def override(self, **kwargs: Any) -> GroupFactory:
        return GroupFactory(self.function, {**self._options, **kwargs}, self._fixed)

    def partial(self, **kwargs: Any) -> GroupFactory:
        check_mapped_names(self.function, "partial", kwargs)
        return GroupFactory(self.function, self._options, {**kwargs, **self._fixed})

    def expand(self, **kwargs: Any) -> Any:
        check_mapped_names(self.function, "expand", kwargs)
        if any(isinstance(value, MappedArgument) for value in kwargs.values()):
            message = "Airflow can't map a group inside a mapped group"
            session.reject(
                ValueError, "invalid-mapping", message, "flatten the two lists in a task, and map once"
            )
        return self._expand(ExpandCall.of_arguments(kwargs, self._fixed), list(kwargs))

    def expand_kwargs(self, kwargs: Any) -> Any:
        parameters = inspect.signature(self.function).parameters
        if any(one.kind in (one.VAR_POSITIONAL, one.VAR_KEYWORD) for one in parameters.values()):
            message = "`expand_kwargs` needs a group function without `*` or `**`"
            session.fail(TypeError, "invalid-mapping", message, "name each parameter")
        return self._expand(
            ExpandCall.of_dicts(kwargs, True), [name for name in parameters if name not in self._fixed]
        )

    def _expand(self, expansion: ExpandCall, names: list[str]) -> Any:
        group = self._group()
        group._leo_expansion = expansion
        return self._fill(group, (), {**self._fixed, **{name: MappedArgument(group, name) for name in names}})


def task_group(python_callable: Any = None, **options: Any) -> Any:
    if callable(python_callable) and not options:
        return GroupFactory(python_callable, {})
    return functools.partial(GroupFactory, options=options)
