"""What the rules need to know of a Jinja template. It is parsed once, and never compiled or rendered."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from leoflow_artifact.airflow.context_keys import CONTEXT_KEYS
from leoflow_compiler.analysis.jinja_uses import DEFAULTING, Inclusion, Lookup, UseFinder

if TYPE_CHECKING:
    import jinja2

_OPENING = re.compile(r"\{[{%#]")
# Most templates hold nothing more than these, and so don't need Jinja to be imported.
_PLAIN_USE = re.compile(rf"\{{\{{ *({'|'.join(sorted(CONTEXT_KEYS))})((?:\.[A-Za-z_]\w*)*) *\}}\}}", re.ASCII)
_SIMPLE_EXPRESSION = re.compile(r"""(\{\{(?:[^{}'"\\]|'[^{}'\\]*'|"[^{}"\\]*")*\}\})""")
_AIRFLOW_FILTERS = frozenset({"ds", "ds_nodash", "ts", "ts_nodash", "ts_nodash_with_tz"})
_IMPLICIT_NAMES = frozenset({"loop", "caller", "varargs", "kwargs", "self", "super"})


class TemplatePull(NamedTuple):
    task_id: str
    # None if it isn't a literal.
    key: str | None
    dag_id: str | None
    line: int


class Reading(NamedTuple):
    # A syntax error, and its line.
    error: tuple[str, int] | None = None
    # What it takes from its context, each with the line of its first use.
    names: Mapping[str, int] = {}
    # Those names that it tests for, or gives a default.
    optional: frozenset[str] = frozenset()
    # Filters that neither Jinja nor Airflow has, with their lines.
    filters: Mapping[str, int] = {}
    # Calls of `xcom_pull` on the present run whose task is written out.
    pulls: tuple[TemplatePull, ...] = ()
    # The key, if it is written out, and the line of each call on the present run that names no task.
    untargeted_pulls: tuple[tuple[str | None, int], ...] = ()
    # Tests, as in `is even`, that Jinja lacks, with their lines.
    tests: Mapping[str, int] = {}
    # The names that it defines, and those that Jinja does.
    bound: frozenset[str] = frozenset()
    blocks: frozenset[str] = frozenset()
    lookups: tuple[Lookup, ...] = ()
    inclusions: tuple[Inclusion, ...] = ()


_NOTHING = Reading()


def read_template(text: str) -> Reading:
    return _read(text) if "{" in text and _OPENING.search(text) else _NOTHING


@lru_cache(maxsize=4096)
def _read(text: str) -> Reading:
    if _OPENING.search(_PLAIN_USE.sub(" ", text)) or "{{{" in text:
        return _parse(_without_prose(text))
    names: dict[str, int] = {}
    lookups = []
    line, counted = 1, 0
    for use in _PLAIN_USE.finditer(text):
        line += text.count("\n", counted, use.start())
        counted = use.start()
        names.setdefault(use[1], line)
        lookups.append(Lookup(tuple((use[1] + use[2]).split(".")), line))
    return Reading(names=names, lookups=tuple(lookups))


def _without_prose(text: str) -> str:
    """Only its expressions, on their lines, if it is certain which those are. Templates often share them."""
    parts = _SIMPLE_EXPRESSION.split(text)
    if any("{" in prose or "\r" in prose for prose in parts[::2]):
        return text
    parts[::2] = ["\n" * prose.count("\n") for prose in parts[::2]]
    return "".join(parts)


@cache
def _environment() -> jinja2.Environment:
    import jinja2

    return jinja2.Environment(extensions=["jinja2.ext.do"])


@lru_cache(maxsize=4096)
def _parse(text: str) -> Reading:
    from jinja2 import TemplateSyntaxError

    try:
        return _reading_of(_environment().parse(text))
    except TemplateSyntaxError as error:
        return Reading(error=(error.message or "bad syntax", error.lineno))
    except (RecursionError, ValueError):
        return _NOTHING


def _reading_of(tree: jinja2.nodes.Template) -> Reading:
    from jinja2 import nodes

    environment = _environment()
    tests: dict[str, int] = {}
    blocks = set()
    used: dict[str, int] = {}
    filters: dict[str, int] = {}
    # Scopes aren't told apart: a name that is bound anywhere counts as known everywhere.
    bound, optional = {*_IMPLICIT_NAMES, *environment.globals}, set()
    pulls: list[TemplatePull] = []
    untargeted: list[tuple[str | None, int]] = []
    for node in tree.find_all(nodes.Node):
        if isinstance(node, nodes.Name) and node.ctx == "load":
            used.setdefault(node.name, node.lineno)
        elif isinstance(node, nodes.Name | nodes.Macro):
            bound.add(node.name)
        elif isinstance(node, nodes.Import):
            bound.add(node.target)
        elif isinstance(node, nodes.FromImport):
            bound.update(name if isinstance(name, str) else name[1] for name in node.names)
        elif isinstance(node, nodes.Filter | nodes.Test):
            if node.name in DEFAULTING and isinstance(node.node, nodes.Name):
                optional.add(node.node.name)
            known = node.name in environment.filters or node.name in _AIRFLOW_FILTERS
            if isinstance(node, nodes.Filter) and not known:
                filters.setdefault(node.name, node.lineno)
            elif isinstance(node, nodes.Test) and node.name not in environment.tests:
                tests.setdefault(node.name, node.lineno)
        elif isinstance(node, nodes.Block):
            blocks.add(node.name)
        elif isinstance(node, nodes.Call) and getattr(node.node, "attr", None) == "xcom_pull":
            pulls += _pulls(node)
            untargeted += _untargeted_pulls(node)
    names = {name: line for name, line in used.items() if name not in bound}
    uses = UseFinder(tree, frozenset(optional))
    return Reading(
        names=names,
        optional=frozenset(optional),
        filters=filters,
        pulls=tuple(pulls),
        untargeted_pulls=tuple(untargeted),
        tests=tests,
        bound=frozenset(bound),
        blocks=frozenset(blocks),
        lookups=tuple(uses.lookups),
        inclusions=tuple(uses.inclusions),
    )


def _pulls(call: jinja2.nodes.Call) -> Iterator[TemplatePull]:
    written = dict(zip(("task_ids", "dag_id", "key", "include_prior_dates"), call.args, strict=False))
    written |= {keyword.key: keyword.value for keyword in call.kwargs}
    given = {name: _literal(node) for name, node in written.items()}
    ids, key, dag_id = given.get("task_ids"), given.get("key", "return_value"), given.get("dag_id")
    other_run = given.get("include_prior_dates") or given.get("run_id") is not None
    if call.dyn_args or call.dyn_kwargs or other_run or not isinstance(dag_id, str | None):
        return
    for task_id in ids if isinstance(ids, list) else [ids]:
        if isinstance(task_id, str):
            yield TemplatePull(task_id, key if isinstance(key, str) else None, dag_id, call.lineno)


def _untargeted_pulls(call: jinja2.nodes.Call) -> Iterator[tuple[str | None, int]]:
    given = {keyword.key: _literal(keyword.value) for keyword in call.kwargs}
    if call.args or call.dyn_args or call.dyn_kwargs or given.get("include_prior_dates"):
        return
    if given.get("task_ids") is None:
        key = given.get("key", "return_value")
        yield key if isinstance(key, str) else None, call.lineno


def _literal(node: jinja2.nodes.Node) -> Any:
    """Its value, or `...` if it isn't a literal."""
    from jinja2 import nodes

    if isinstance(node, nodes.List | nodes.Tuple):
        return [_literal(item) for item in node.items]
    return node.value if isinstance(node, nodes.Const) else ...
