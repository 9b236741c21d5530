"""Trigger rules that Airflow 3 renamed."""

from __future__ import annotations

import ast
from collections.abc import Collection, Container, Iterator

from leoflow_artifact.airflow.airflow2 import table
from leoflow_compiler.tools.fix.changes import Left, Migration, Splice
from leoflow_compiler.tools.fix.source import SourceText


class TriggerRules:
    """`airflows` are the calls of Airflow's own operators and DAGs, and `exported` what other files take."""

    def __init__(self, source: SourceText, airflows: Container[ast.AST], exported: Collection[str]) -> None:
        self._source = source
        self._airflows = airflows
        self._exported = exported

    def found(self) -> Iterator[Migration | Left]:
        source = self._source
        for string in source.tree.all(ast.Constant):
            old = string.value
            if not isinstance(old, str) or old not in table.TRIGGER_RULES:
                continue
            if self._goes_only_to(string, "trigger_rule"):
                new = f'"{table.TRIGGER_RULES[old]}"'
                if old in source.code(string):
                    new = source.code(string).replace(old, table.TRIGGER_RULES[old])
                yield Migration([Splice(*source.span(string), new)])
            # "dummy" is a trigger rule only where something says so.
            elif "_" in old or "trigger_rule" in self._label(string).lower():
                problem = f"Airflow 3 has no trigger rule `{old}`; it is now `{table.TRIGGER_RULES[old]}`"
                yield Left(string, old, problem, "something other than Airflow may read this text")
        for attribute in source.tree.all(ast.Attribute):
            rule = table.TRIGGER_RULES.get(attribute.attr.lower())
            if rule and attribute.attr.isupper() and self._is_enum(attribute.value):
                yield Migration([Splice(*source.name_span(attribute), rule.upper())])

    def _goes_only_to(self, node: ast.AST, keyword: str, seen: tuple[str, ...] = ()) -> bool:
        """Whether a value has no reader but this argument of Airflow's."""
        parents = self._source.parents
        parent = parents[node]
        match parent:
            case ast.keyword(arg=name):
                return name == keyword and parents[parent] in self._airflows
            case ast.IfExp() if parent.test is not node:
                return self._goes_only_to(parent, keyword, seen)
            case ast.Dict() if self._label(node) == "'trigger_rule'":
                return self._goes_only_to(parent, "default_args", seen)
            case ast.Assign(targets=[ast.Name(id=variable)]) | ast.AnnAssign(target=ast.Name(id=variable)):
                return self._is_only_read_for(variable, keyword, seen)
            case ast.arguments():
                return self._is_only_read_for(self._label(node), keyword, seen)
        return False

    def _is_only_read_for(self, variable: str, keyword: str, seen: tuple[str, ...]) -> bool:
        tree = self._source.tree
        if variable in seen or variable in self._exported or tree.attributes[variable]:
            return False
        reads = tree.reads[variable]
        if not reads or tree.binder(variable) is None:
            return False
        return all(self._goes_only_to(read, keyword, (*seen, variable)) for read in reads)

    def _is_enum(self, node: ast.expr) -> bool:
        if isinstance(node, ast.Attribute):
            return node.attr == "TriggerRule"
        meanings = self._source.meanings(node.id) if isinstance(node, ast.Name) else ()
        return bool(meanings) and all(meaning and meaning.endswith(".TriggerRule") for meaning in meanings)

    def _label(self, value: ast.AST) -> str:
        """What a value is given to, or compared with."""
        match parent := self._source.parents[value]:
            case ast.keyword(arg=str(name)):
                return name
            case ast.arguments():
                positional = reversed([*parent.posonlyargs, *parent.args])
                defaults: dict[ast.AST | None, ast.arg] = {}
                defaults.update(zip(reversed(parent.defaults), positional, strict=False))
                defaults.update(zip(parent.kw_defaults, parent.kwonlyargs, strict=True))
                return defaults[value].arg
            case ast.Dict():
                for key, entry in zip(parent.keys, parent.values, strict=True):
                    if key and entry is value:
                        return ast.unparse(key)
            case ast.Assign(targets=[target, *_]) | ast.AnnAssign(target=target):
                return ast.unparse(target)
            case ast.Compare(left=left):
                return ast.unparse(left)
            case ast.IfExp():
                return self._label(parent)
        return ""
