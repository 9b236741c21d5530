"""What `default_args` give an operator on every path. A moved class won't look there for old names."""

from __future__ import annotations

import ast
from functools import lru_cache

from leoflow_compiler.tools.fix.changes import Manual
from leoflow_compiler.tools.fix.dicts import Entries, UnreadableDict, entries_of, is_only_read
from leoflow_compiler.tools.fix.family import Family
from leoflow_compiler.tools.fix.tree import FUNCTIONS, Tree

_DAGS = ("DAG", "dag")
_GROUPS = ("TaskGroup", "task_group")


def default_for(family: Family, call: ast.Call, name: str) -> str | None:
    """The value's code, or None if no path gives one. Raises Manual where paths may differ."""
    try:
        values = {_value(entries, name) for entries in _dag_defaults(family, call, name)}
        if len(values) != 1:
            raise UnreadableDict
    except UnreadableDict:
        raise Manual(f"`default_args` may give it `{name}`, with a value that isn't certain") from None
    return values.pop()


def _value(entries: Entries, name: str) -> str | None:
    if name in entries and entries[name] is None:
        raise UnreadableDict
    return entries.get(name)


def _dag_defaults(family: Family, call: ast.Call, name: str) -> list[Entries]:
    """Those of each DAG that the task may join, provided that nothing else may give the name."""
    dags = _all_dags(family, name)
    if own := _own_dag(family.own, call):
        return [_given(family, family.own, own)]
    if _has_other_dag_class(family):
        raise UnreadableDict
    return [_given(family, tree, dag) for tree, dag in dags]


@lru_cache(maxsize=32)
def _all_dags(family: Family, name: str) -> list[tuple[Tree, ast.Call]]:
    """Raises UnreadableDict if anything but a DAG may give the name."""
    # Either of these lets `default_args` arrive in a way that no call shows.
    if family.has_string("default_args") or family.binders("DAG"):
        raise UnreadableDict
    dags = []
    for tree in family.trees:
        if not all(is_only_read(family, tree, node) for node in tree.attributes["default_args"]):
            raise UnreadableDict
        for one in _calls(tree):
            if _kind(tree, one) in _DAGS:
                dags.append((tree, one))
            elif name in _other_defaults(family, tree, one):
                raise UnreadableDict
    return dags


def _calls(tree: Tree) -> list[ast.Call]:
    """A bare decorator counts as a call with no arguments."""
    calls = tree.all(ast.Call)
    for function in tree.all(ast.FunctionDef):
        for decorator in function.decorator_list:
            if not isinstance(decorator, ast.Call):
                calls.append(ast.Call(decorator, [], []))
    return calls


def _kind(tree: Tree, call: ast.Call) -> str:
    name = tree.real_name(call.func)
    if name == "partial" and call.args:
        return tree.real_name(call.args[0])
    return name


def _other_defaults(family: Family, tree: Tree, call: ast.Call) -> Entries:
    """Those of a group, of one operator, or of anything else that is given some."""
    if _kind(tree, call) in _GROUPS:
        return _given(family, tree, call)
    # The project's function passes them on in a call of its own, which is judged there.
    if not family.has_function(tree.real_name(call.func)):
        for keyword in call.keywords:
            if keyword.arg == "default_args":
                return entries_of(family, tree, keyword.value)
    return {}


def _given(family: Family, tree: Tree, call: ast.Call) -> Entries:
    if len(call.args) > 1 or any(isinstance(one, ast.Starred) for one in call.args):
        raise UnreadableDict
    # Whoever calls the partial may add `default_args`.
    if tree.real_name(call.func) == "partial":
        raise UnreadableDict
    entries: Entries = {}
    for keyword in call.keywords:
        if keyword.arg == "default_args":
            entries = entries_of(family, tree, keyword.value)
        elif keyword.arg is None and "default_args" in entries_of(family, tree, keyword.value):
            raise UnreadableDict
    return entries


def _own_dag(tree: Tree, call: ast.Call) -> ast.Call | None:
    """The DAG that `dag=` names, or else the one around the call."""
    keywords = {keyword.arg: keyword.value for keyword in call.keywords}
    if "dag" in keywords:
        return _as_dag(tree, keywords["dag"])
    node: ast.AST = call
    while node in tree.parents:
        node = tree.parents[node]
        if isinstance(node, ast.With):
            for item in reversed(node.items):
                if _resolved_kind(tree, item.context_expr) not in _GROUPS:
                    return _as_dag(tree, item.context_expr)
        elif isinstance(node, FUNCTIONS):
            return _as_dag(tree, node.decorator_list[0]) if node.decorator_list else None
        elif isinstance(node, ast.Lambda | ast.GeneratorExp):
            break
    return None


def _resolved(tree: Tree, node: ast.expr) -> ast.Call | None:
    value = tree.value_of(node.id) if isinstance(node, ast.Name) else node
    return value if isinstance(value, ast.Call) else None


def _resolved_kind(tree: Tree, node: ast.expr) -> str:
    call = _resolved(tree, node)
    return _kind(tree, call) if call else ""


def _as_dag(tree: Tree, node: ast.expr) -> ast.Call | None:
    return _resolved(tree, node) if _resolved_kind(tree, node) in _DAGS else None


@lru_cache(maxsize=1)
def _has_other_dag_class(family: Family) -> bool:
    """A subclass, or DAG under another name."""
    for tree in family.trees:
        sources = [base for one in tree.all(ast.ClassDef) for base in one.bases]
        sources += [one.value for one in tree.all(ast.Assign)]
        if any(tree.real_name(source) == "DAG" for source in sources):
            return True
    return False
