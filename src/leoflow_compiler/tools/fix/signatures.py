"""Arguments that Airflow 2 took by position, and a DAG's attributes that have new names."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterator

from leoflow_artifact.airflow.airflow2 import differences
from leoflow_compiler.tools.fix.calls import Call
from leoflow_compiler.tools.fix.changes import Migration, Splice
from leoflow_compiler.tools.fix.source import SourceText
from leoflow_compiler.tools.fix.successors import Successors


def named_positions(call: Call, successors: Successors) -> Migration:
    """Gives a keyword to each argument after the first, where Airflow 3 would read it otherwise."""
    change = Migration()
    positional = call.node.args
    if not call.callee or len(positional) < 2 or any(isinstance(one, ast.Starred) for one in positional):
        return change
    for name, argument in zip(successors.old_positions(call.callee), positional[1:], strict=False):
        start = call.source.item(argument).whole[0]
        change.splices.append(Splice(start, start, f"{name}="))
    return change


def renamed_attributes(source: SourceText, warned: Collection[tuple[int, int]]) -> Iterator[Migration]:
    """`warned` are the places of warnings: only evaluation knows that the object is a DAG."""
    for node in source.tree.all(ast.Attribute):
        new = differences.DAG_ATTRIBUTES.get(node.attr)
        if new and source.place(node) in warned:
            yield Migration([Splice(*source.name_span(node), new)])
