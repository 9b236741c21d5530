"""One finding for one place in the source, however many tasks or DAGs a loop made there."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from leoflow_compiler.core.diagnostics import Diagnostic, Span
from leoflow_compiler.project.context import Context

if TYPE_CHECKING:
    from leoflow_compiler.analysis.leftovers import Leftover
    from leoflow_compiler.loading.outcome import BuiltDag, Evaluation


def once_per_place(
    check: Callable[[BuiltDag, Context, set[Span]], Iterable[Diagnostic]], *, whole_graph: bool = False
) -> Callable[[Evaluation, Context], Iterable[Diagnostic]]:
    """Makes a rule's `check_file`. The check is shown the places that are done, so that it can save work.

    With `whole_graph`, a file with errors is skipped, since tasks and edges may be missing from it.
    """

    def check_file(evaluation: Evaluation, context: Context) -> Iterable[Diagnostic]:
        if whole_graph and any(found.severity == "error" for found in evaluation.diagnostics):
            return
        done: set[Span] = set()
        for built in evaluation.dags:
            for found in check(built, context, done):
                if found.span not in done:
                    done.add(found.span)
                    yield found

    return check_file


def leftovers_as(
    rule: str, find: Callable[[BuiltDag, Context], Iterable[Leftover]]
) -> Callable[[Evaluation, Context], Iterable[Diagnostic]]:
    """Makes the `check_file` of a rule on what works in Airflow 2 only."""

    def check_file(evaluation: Evaluation, context: Context) -> Iterable[Diagnostic]:
        found: dict[tuple[Span, str, str | None], Leftover] = {}
        for built in evaluation.dags if context.config.airflow_version != 2 else ():
            for leftover in find(built, context):
                file = leftover.text.path if leftover.text else None
                found.setdefault((leftover.span, leftover.message, file), leftover)
        return [leftover.diagnostic(rule, context.config.root) for leftover in found.values()]

    return check_file
