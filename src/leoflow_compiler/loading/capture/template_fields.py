"""The names in an operator's `template_fields` that it has no attribute for."""

from __future__ import annotations

import inspect
from typing import Any

from leoflow_compiler.loading.capture.arguments import is_own_class
from leoflow_shim.api.mapping import MappedOperator
from leoflow_shim.api.operator import BaseOperator
from leoflow_shim.core.session import session

# With one of these, a class may supply the attribute just before it is rendered.
_SUPPLYING = frozenset({"__getattr__", "__getattribute__", "render_template_fields", "prepare_template"})
_MISSING = object()


def absent_template_fields(task: Any, kind: type[BaseOperator]) -> tuple[str, ...]:
    """A mapped task's constructor hasn't run, so for it these are the names that its class lacks."""
    if not is_own_class(kind) or kind._leo_uncatalogued:
        return ()
    for ancestor in kind.__mro__:
        if ancestor.__module__ in session.module_names and not _SUPPLYING.isdisjoint(vars(ancestor)):
            return ()
    facts = kind._leo_facts
    inherited = {*facts.template_fields, *facts.attributes, *facts.parameters} if facts else set()
    holder = kind if isinstance(task, MappedOperator) else task
    fields = task.template_fields
    absent = []
    for name in [fields] if isinstance(fields, str) else fields:
        if type(name) is not str or name in inherited:
            continue
        if inspect.getattr_static(holder, name, _MISSING) is _MISSING:
            absent.append(name)
    return tuple(absent)
