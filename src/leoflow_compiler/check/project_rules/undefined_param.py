from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from leoflow_compiler.check.rule import DagSummary, ProjectSummary, Rule
from leoflow_compiler.core.diagnostics import Diagnostic, Note, Span
from leoflow_compiler.project.config.model import Config
from leoflow_compiler.project.context import Context
from leoflow_shim.core.suggest import suggestion

if TYPE_CHECKING:
    from leoflow_compiler.loading.outcome import BuiltDag

_DECLARE = "add it to the `params` of the DAG or the task, or read it with `params.get`"


def summarize(built: BuiltDag, context: Context) -> dict[str, Any]:
    from leoflow_compiler.analysis.params import params_of

    return params_of(built, context.config.root)


def needs_project(dag: DagSummary, config: Config, thorough: bool) -> bool:
    return bool(dag.facts[RULE.id]["by_hand"] and dag.facts[RULE.id]["undefined"])


def check_project(project: ProjectSummary) -> Iterator[tuple[DagSummary, Diagnostic]]:
    # None stands for any DAG, and for any key.
    given: dict[str | None, set[str | None]] = defaultdict(set)
    for dag in project.dags:
        for target, keys in dag.facts[RULE.id]["conf"]:
            given[target].update([None] if keys is None else keys)
    for dag in project.named:
        facts = dag.facts[RULE.id]
        in_conf = given[dag.dag_id] | given[None] if facts["by_hand"] else set()
        for read in facts["undefined"]:
            name = read["name"]
            if name in in_conf or None in in_conf:
                continue
            notes = [Note(message, Span(*span)) for message, span in read["notes"]]
            message = f"nothing defines the param `{name}`"
            help = suggestion(name, *read["nearest"]) if read["nearest"] else _DECLARE
            yield dag, RULE.at(Span(*read["span"]), message, help, notes, cause=name)


def _running(expression: str) -> str:
    return f"""
        from airflow.providers.standard.operators.bash import BashOperator
        from airflow.sdk import DAG

        with DAG("orders", schedule="@daily", params={{"region": "eu"}}):
            BashOperator(task_id="load", bash_command="load {{{{ {expression} }}}}")
    """


RULE = Rule(
    id="undefined-param",
    severity="warning",
    explanation="""
        A template or a task's code reads a param that neither the DAG nor the task has, so the task fails
        unless the run's `conf` supplies it. Correct the name, declare the param, or give the read a default.

        A scheduled run has no `conf`. In a DAG with no schedule, a name isn't reported if a
        TriggerDagRunOperator of the project may pass it, or if the DAG and its tasks declare no params at
        all. Under a condition, only a name that is close to a declared one is reported.
    """,
    valid=[_running("params.region"), _running("params.size | default(10)")],
    invalid=[_running("params.regoin")],
    summarize=summarize,
    needs_project=needs_project,
    check_project=check_project,
)
