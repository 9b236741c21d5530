"""Trigger rules that Airflow 3 renamed."""

from __future__ import annotations

from collections.abc import Collection, Container, Iterator

import libcst as cst

from leoflow_artifact.airflow.airflow2 import table
from leoflow_compiler.tools.fix.changes import Left, Migration, Splice
from leoflow_compiler.tools.fix.source import SourceText


class TriggerRules:
    """`airflows` are the calls of Airflow's own operators and DAGs, and `exported` what other files take."""

    def __init__(
        self, source: SourceText, airflows: Container[cst.CSTNode], exported: Collection[str]
    ) -> None:
        self._source = source
        self._airflows = airflows
        self._exported = exported

    def found(self) -> Iterator[Migration | Left]:
        source = self._source
        for string in source.all(cst.SimpleString):
            old = string.raw_value
            if old not in table.TRIGGER_RULES:
                continue
            if self._goes_only_to(string, "trigger_rule"):
                new = string.value.replace(old, table.TRIGGER_RULES[old])
                yield Migration([Splice(*source.span(string), new)])
            # "dummy" is a trigger rule only where something says so.
            elif "_" in old or "trigger_rule" in self._label(string).lower():
                problem = f"Airflow 3 has no trigger rule `{old}`; it is now `{table.TRIGGER_RULES[old]}`"
                yield Left(string, old, problem, "something other than Airflow may read this text")
        for attribute in source.all(cst.Attribute):
            rule = table.TRIGGER_RULES.get(attribute.attr.value.lower())
            if rule and attribute.attr.value.isupper() and self._is_enum(attribute.value):
                yield Migration([Splice(*source.span(attribute.attr), rule.upper())])

    def _goes_only_to(self, node: cst.CSTNode, keyword: str, seen: tuple[str, ...] = ()) -> bool:
        """Whether a value has no reader but this argument of Airflow's."""
        parents = self._source.parents
        parent = parents[node]
        match parent:
            case cst.Arg(keyword=cst.Name(value=name)):
                return name == keyword and parents[parent] in self._airflows
            case cst.IfExp() if parent.test is not node:
                return self._goes_only_to(parent, keyword, seen)
            case cst.DictElement(key=cst.SimpleString(raw_value="trigger_rule")):
                return self._goes_only_to(parents[parent], "default_args", seen)
            case (
                cst.Assign(targets=[cst.AssignTarget(target=cst.Name() as target)])
                | cst.AnnAssign(target=cst.Name() as target)
                | cst.Param(name=target)
            ):
                if target.value in seen or target.value in self._exported:
                    return False
                reads = self._reads(target)
                seen = (*seen, target.value)
                return bool(reads) and all(self._goes_only_to(read, keyword, seen) for read in reads)
        return False

    def _reads(self, variable: cst.Name) -> list[cst.Name]:
        """Every other mention of its name, keywords aside."""
        reads = []
        for name in self._source.all(cst.Name):
            if name.value == variable.value and name is not variable:
                parent = self._source.parents[name]
                if not (isinstance(parent, cst.Arg) and parent.keyword is name):
                    reads.append(name)
        return reads

    def _is_enum(self, node: cst.BaseExpression) -> bool:
        if isinstance(node, cst.Attribute):
            return node.attr.value == "TriggerRule"
        meanings = self._source.assigned.get(node.value, ()) if isinstance(node, cst.Name) else ()
        return bool(meanings) and all(meaning and meaning.endswith(".TriggerRule") for meaning in meanings)

    def _label(self, value: cst.CSTNode) -> str:
        """What a value is given to, or compared with."""
        source = self._source
        match source.parents[value]:
            case cst.Arg(keyword=cst.Name(value=name)) | cst.Param(name=cst.Name(value=name)):
                return name
            case cst.DictElement(key=key) if key is not value:
                return source.code(key)
            case cst.Assign(targets=[cst.AssignTarget(target=target), *_]) | cst.AnnAssign(target=target):
                return source.code(target)
            case cst.Comparison(left=left):
                return source.code(left)
            case cst.IfExp() | cst.ComparisonTarget() as parent:
                return self._label(parent)
        return ""
