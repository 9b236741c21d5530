"""Rewrites the leftovers in tasks' code that have one right answer. The rules find them."""

from __future__ import annotations

import ast
import contextlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property

from leoflow_compiler.analysis.held_values import text_of
from leoflow_compiler.core.diagnostics import Diagnostic
from leoflow_compiler.tools.fix.changes import Migration, Splice
from leoflow_compiler.tools.fix.family import Family
from leoflow_compiler.tools.fix.source import SourceText
from leoflow_compiler.tools.fix.templates import RELIED_ON, with_new_names
from leoflow_compiler.tools.fix.tree import FUNCTIONS

_LEFTOVERS = ("old-context-key", "old-attribute", "old-variable", "pushing-task")
_OLD_KEY, _NEW_KEY = "execution_date", "logical_date"
_ATTRIBUTES = {
    "dag_run.execution_date": "logical_date",
    "dag.concurrency": "max_active_tasks",
    "dag.fail_stop": "fail_fast",
    "dag.full_filepath": "fileloc",
    "ti.operator": "task.task_type",
    "ti.operator_name": "task.operator_name",
    "ti.task_display_name": "task.task_display_name",
}
_GETTERS = {"Connection.get_password": "password", "Connection.get_extra": "extra"}
# The arguments that the task instance's method takes as the operator's did.
_XCOM_METHODS = {"task.xcom_push": {"key", "value"}, "task.xcom_pull": {"task_ids", "dag_id", "key"}}


class TaskCode:
    """A finding says what an expression held on the path that was compiled.

    So an edit is made only where the project itself can't supply the old name on another.
    """

    def __init__(self, source: SourceText, family: Family, exported: Collection[str]) -> None:
        self._source = source
        self._tree = source.tree
        self._family = family
        self._exported = exported

    def changes(self, findings: Iterable[Diagnostic]) -> Iterator[Migration]:
        by_node: dict[ast.AST, Migration] = {}
        for found in findings:
            if not found.subjects or found.subjects[-1].kind not in _LEFTOVERS:
                continue
            for node in self._by_place[found.line, found.column]:
                for target, change in self._changes_at(node, found):
                    by_node.setdefault(target, change)
        return filter(None, by_node.values())

    @cached_property
    def _by_place(self) -> dict[tuple[int, int], list[ast.AST]]:
        nodes = defaultdict(list)
        for kind in (ast.keyword, ast.arg, ast.Constant, ast.Attribute, ast.Call):
            for node in self._tree.all(kind):
                nodes[self._source.place(node)].append(node)
        return nodes

    @cached_property
    def _may_be_macros(self) -> bool:
        """Whether some DAG may give its templates their own values under the old names."""
        return any(map(self._family.may_be_macro, RELIED_ON))

    @cached_property
    def _is_supplied(self) -> bool:
        return self._family.supplies(_OLD_KEY) or self._family.supplies(_NEW_KEY)

    def _changes_at(self, node: ast.AST, found: Diagnostic) -> Iterator[tuple[ast.AST, Migration]]:
        kind, name = found.subjects[-1]
        match node:
            case ast.keyword(value=value) if kind != "pushing-task":
                for string in self._strings_in(value):
                    yield string, self._template(string)
            case ast.Constant(value=str()) if kind == "old-variable":
                yield node, self._template(node)
            case ast.Constant(value="execution_date") if name == _OLD_KEY:
                yield node, self._key(node)
            case ast.arg(arg="execution_date") if name == _OLD_KEY:
                yield node, self._parameter(node)
            case ast.Attribute(ctx=ast.Load()) if kind == "old-attribute" and name.endswith(f".{node.attr}"):
                yield node, self._attribute(node, name)
            case ast.Call(func=ast.Attribute(attr="xcom_pull")) if kind == "pushing-task":
                yield node, self._pull(node, name)

    def _strings_in(self, node: ast.expr) -> Iterator[ast.expr]:
        """Those that go to this argument as they are, and nowhere else."""
        if (
            isinstance(node, ast.Name)
            and self._tree.reads[node.id] == [node]
            and node.id not in self._exported
        ):
            node = self._tree.resolved(node)
        if isinstance(node, ast.JoinedStr) or text_of(node):
            yield node
        elif isinstance(node, ast.Dict):
            for value in node.values:
                yield from self._strings_in(value)
        elif isinstance(node, ast.List | ast.Tuple):
            for value in node.elts:
                yield from self._strings_in(value)

    def _template(self, string: ast.expr) -> Migration:
        text, fields = _parts_of(string)
        is_part = isinstance(self._tree.parents[string], ast.JoinedStr)
        if is_part or with_new_names(text) == text or self._may_be_macros:
            return Migration()
        new = with_new_names(self._source.code(string))
        # Escapes, joined literals and an f-string's fields can make the source read otherwise than its value.
        with contextlib.suppress(SyntaxError):
            if _parts_of(ast.parse(f"({new})", mode="eval").body) == (with_new_names(text), fields):
                return Migration([Splice(*self._source.span(string), new)])
        return Migration()

    def _key(self, string: ast.Constant) -> Migration:
        new = self._source.code(string).replace(_OLD_KEY, _NEW_KEY)
        if _NEW_KEY not in new or self._is_supplied:
            return Migration()
        # A parameter of either name takes the key out of `**context`, which may be handed on.
        for binder in (*self._family.binders(_NEW_KEY), *self._family.binders(_OLD_KEY)):
            if isinstance(binder, ast.arg) and self._takes_from_context(binder):
                return Migration()
        return Migration([Splice(*self._source.span(string), new)])

    def _takes_from_context(self, parameter: ast.arg) -> bool:
        for tree in self._family.trees:
            signature = tree.parents.get(parameter)
            if isinstance(signature, ast.arguments) and signature.kwarg:
                names = [node.id for node in ast.walk(tree.parents[signature]) if isinstance(node, ast.Name)]
                return signature.kwarg.arg in names
        return False

    def _parameter(self, parameter: ast.arg) -> Migration:
        function = self._tree.parents[self._tree.parents[parameter]]
        if not isinstance(function, (*FUNCTIONS, ast.Lambda)) or self._is_supplied:
            return Migration()
        rest = function.args.kwarg
        change = Migration([Splice(*self._source.span(parameter), _NEW_KEY)])
        for node in ast.walk(function):
            match node:
                case ast.Name(id="execution_date"):
                    if self._source.is_printed(node):
                        return Migration()
                    change.splices.append(Splice(*self._source.span(node), _NEW_KEY))
                case ast.Name(id="logical_date" | "locals" | "vars" | "eval" | "exec") | ast.ClassDef():
                    return Migration()
                case ast.arg(arg="logical_date" | "execution_date") if node is not parameter:
                    return Migration()
                case ast.Name(id=name) if rest and name == rest.arg and not self._reads_another_key(node):
                    return Migration()
                case ast.Global() | ast.Nonlocal():
                    return Migration()
        return change

    def _reads_another_key(self, context: ast.Name) -> bool:
        match self._tree.parents[context]:
            case ast.Subscript(slice=ast.Constant(value=key)):
                return key != _NEW_KEY
        return False

    def _attribute(self, node: ast.Attribute, name: str) -> Migration:
        source, call = self._source, self._tree.parents[node]
        if self._family.defines_attribute(node.attr):
            return Migration()
        if name in _ATTRIBUTES:
            return Migration([Splice(*source.name_span(node), _ATTRIBUTES[name])])
        if name in ("ti.execution_date", "ti.logical_date") and isinstance(node.value, ast.Subscript):
            key = node.value.slice
            if isinstance(key, ast.Constant) and key.value in ("ti", "task_instance"):
                new = source.code(key).replace(str(key.value), _NEW_KEY)
                start, end = source.span(node.value)[1], source.span(node)[1]
                if source.text[start:end] == f".{node.attr}":
                    return Migration([Splice(*source.span(key), new), Splice(start, end)])
        if not isinstance(call, ast.Call) or call.func is not node:
            return Migration()
        if name in _GETTERS and not source.arguments(call):
            return Migration([Splice(source.name_span(node)[0], source.span(call)[1], _GETTERS[name])])
        if name in _XCOM_METHODS:
            return self._through_the_instance(call, node, _XCOM_METHODS[name])
        return Migration()

    def _through_the_instance(self, call: ast.Call, method: ast.Attribute, taken: set[str]) -> Migration:
        """`self.xcom_push(context, ...)` was short for `context["ti"].xcom_push(...)`."""
        keywords = {keyword.arg: keyword for keyword in call.keywords}
        argument = call.args[0] if call.args else keywords.pop("context", None)
        context = argument.value if isinstance(argument, ast.keyword) else argument
        if argument is None or not isinstance(context, ast.Name) or not isinstance(method.value, ast.Name):
            return Migration()
        if not keywords.keys() <= taken or len(call.args) > 1 + len(taken):
            return Migration()
        if method.attr == "xcom_pull" and "task_ids" not in keywords and len(call.args) < 2:
            return Migration()
        if any(isinstance(node, ast.JoinedStr) for node in self._tree.ancestors(call)):
            return Migration()
        return Migration(
            [Splice(*self._source.span(method.value), f'{context.id}["ti"]')], removed=[argument]
        )

    def _pull(self, call: ast.Call, task_id: str) -> Migration:
        if call.args or any(keyword.arg != "key" for keyword in call.keywords):
            return Migration()
        strings = [node for node in self._tree.ancestors(call) if isinstance(node, ast.JoinedStr)]
        quote = "'" if strings and self._source.code(strings[-1]).endswith('"') else '"'
        return Migration(appended=[(call, f"task_ids={quote}{task_id}{quote}")])


def _parts_of(string: ast.expr) -> tuple[str, list[str]]:
    """A string's text, with `_` for each field of an f-string, and those fields."""
    text, fields = "", []
    for part in string.values if isinstance(string, ast.JoinedStr) else [string]:
        if isinstance(part, ast.Constant):
            text += str(part.value)
        else:
            text += "_"
            fields.append(ast.dump(part))
    return text, fields
