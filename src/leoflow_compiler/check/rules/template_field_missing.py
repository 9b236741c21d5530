from __future__ import annotations

import ast
from collections.abc import Iterator

from leoflow_compiler.analysis.held_values import text_of
from leoflow_compiler.analysis.operator_classes import defined_by_operator, operator_classes
from leoflow_compiler.check.per_place import once_per_place
from leoflow_compiler.check.rule import Rule, Snippet
from leoflow_compiler.core.diagnostics import Diagnostic, Note, Span
from leoflow_compiler.loading.code.pieces import Reach
from leoflow_compiler.loading.outcome import BuiltDag
from leoflow_compiler.loading.parse.facts import last_name
from leoflow_compiler.project.context import Context
from leoflow_shim.core.suggest import did_you_mean


def check(built: BuiltDag, context: Context, done: set[Span]) -> Iterator[Diagnostic]:
    for task_id, origin in built.tasks.items():
        for name in origin.absent_template_fields:
            defined = defined_by_operator(origin.code)
            if origin.mapped_at and (name in defined or _sets_any_name(origin.code)):
                continue
            message = f"`{name}` is a template field of {origin.operator_name}, which has no such attribute"
            help = f"set `self.{name}` in the constructor, or take it out of `template_fields`"
            if name not in defined:
                help = did_you_mean(name, defined, help)
            if listed := _listed_at(name, origin.code):
                yield RULE.at(listed, message, help, [Note(f"so `{task_id}` fails", origin.span)])
            else:
                yield RULE.at(origin.span, message, help)


def _sets_any_name(reach: Reach) -> bool:
    for piece in reach.pieces:
        if not {"setattr", "__dict__", "vars"}.isdisjoint(map(last_name, piece.walk())):
            return True
    return False


def _listed_at(name: str, reach: Reach) -> Span | None:
    for piece in operator_classes(reach):
        for statement in ast.walk(piece.node):
            if not isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign):
                continue
            nodes = list(ast.walk(statement))
            for node in nodes if "template_fields" in map(last_name, nodes) else ():
                if text_of(node) == name:
                    return piece.source.span_of(node)
    return None


_OPERATOR = """
    from airflow.sdk import DAG, BaseOperator

    class LoadOperator(BaseOperator):
        template_fields = ("table",)

        def __init__(self, table, **kwargs):
            super().__init__(**kwargs)
            self.table = table

    with DAG("orders"):
        LoadOperator(task_id="load", table="orders")
"""
_MAPPED = _OPERATOR.replace(
    '(task_id="load", table="orders")', '.partial(task_id="load").expand(table=["a"])'
)
_MAPPING = "features: [dynamic-mapping]"
_SUBCLASS = """
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    class LoadOperator(BashOperator):
        template_fields = (*BashOperator.template_fields, "output_encoding")

    with DAG("orders"):
        LoadOperator(task_id="load", bash_command="load")
"""

RULE = Rule(
    id="template-field-missing",
    severity="warning",
    explanation="""
        An operator's `template_fields` holds a name that is no attribute of it once its constructor has run.
        The DAG loads, and the task fails as its templates are rendered, which is before `execute`.

        List the attribute's name, not the argument's, and set the attribute in the constructor.
    """,
    valid=[
        _OPERATOR,
        Snippet(_MAPPED, _MAPPING),
        _SUBCLASS,
        Snippet(_MAPPED.replace("self.table = table", 'setattr(self, "table", table)'), _MAPPING),
    ],
    invalid=[
        _OPERATOR.replace("self.table", "self._table"),
        _OPERATOR.replace("self.table = table", "if not table: self.table = table"),
        Snippet(_MAPPED.replace("self.table", "self._table"), _MAPPING),
        _SUBCLASS.replace("output_encoding", "table"),
    ],
    check_file=once_per_place(check),
)
