"""Jinja, set up as Airflow sets it up."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

import jinja2
from jinja2 import meta, nodes
from jinja2.nativetypes import NativeEnvironment
from jinja2.sandbox import SandboxedEnvironment, is_internal_attribute

from leoflow_runner.native import NeedsAirflow
from leoflow_runner.native.context import DATE_FORMATS
from leoflow_runner.native.members import PLAIN, Usage


class _Sandbox(SandboxedEnvironment):
    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        """Airflow lets a template read names that start with an underscore."""
        return not is_internal_attribute(obj, attr)


def _passing_none(form: Callable[[Any], str]) -> Callable[[Any], str | None]:
    return lambda date: None if date is None else form(date)


@cache
def _environment(as_objects: bool) -> jinja2.Environment:
    kind = NativeEnvironment if as_objects else _Sandbox
    environment = kind(undefined=jinja2.StrictUndefined, extensions=["jinja2.ext.do"])
    for name, form in DATE_FORMATS.items():
        environment.filters[name] = _passing_none(form)
    return environment


def render(text: str, context: dict[str, Any], as_objects: bool) -> Any:
    return _environment(as_objects).from_string(text).render(context)


def check_template(text: str, usage: Usage) -> None:
    try:
        tree = _environment(False).parse(text)
        free = meta.find_undeclared_variables(tree)
    except jinja2.TemplateSyntaxError:
        raise NeedsAirflow("a template has a filter or syntax that plain Jinja lacks") from None
    if any(tree.find_all((nodes.Include, nodes.Import, nodes.FromImport, nodes.Extends))):
        raise NeedsAirflow("a template reads another file")

    def kind_of(node: nodes.Node) -> str:
        if isinstance(node, nodes.Name):
            if node.name in free and node.ctx == "load":
                return usage.member("context", node.name)
            return PLAIN
        if not isinstance(node, nodes.Getattr | nodes.Getitem | nodes.Call):
            for child in node.iter_child_nodes():
                usage.settle(kind_of(child))
            return PLAIN
        for child in node.iter_child_nodes(exclude=("node",)):
            usage.settle(kind_of(child))
        owner = kind_of(node.node)
        if not owner:
            return PLAIN
        if isinstance(node, nodes.Getattr):
            return usage.member(owner, node.attr)
        if isinstance(node, nodes.Getitem):
            return usage.member(owner, _literal(node.arg))
        keywords: dict[str | None, object] = {one.key: _literal(one.value) for one in node.kwargs}
        if node.dyn_args or node.dyn_kwargs:
            keywords[None] = None
        return usage.call(owner, len(node.args), keywords)

    kind_of(tree)


def _literal(node: nodes.Node) -> object:
    if isinstance(node, nodes.Const):
        return node.value
    return None
