from __future__ import annotations

from collections.abc import Iterator

from leoflow_artifact.values import tag_of
from leoflow_compiler.analysis.executors import named_executors, pinned_executors
from leoflow_compiler.check.per_place import once_per_place
from leoflow_compiler.check.rule import Rule, Snippet
from leoflow_compiler.core.diagnostics import Diagnostic, Span
from leoflow_compiler.loading.outcome import BuiltDag
from leoflow_compiler.project.context import Context

_MAY_BE_TEXT = ("$runtime", "$str", "$enum", "$object")
_PIN_HELP = 'copy the setting from Airflow into leoflow.yaml: `compile: {config: {core.executor: "..."}}`'


def check(built: BuiltDag, context: Context, done: set[Span]) -> Iterator[Diagnostic]:
    for name, span in named_executors(built):
        if tag_of(name) in _MAY_BE_TEXT:
            message = "this executor's name isn't known when compiling, and Airflow refuses one that it lacks"
            yield RULE.at(span, message, "write the name as plain text, or choose between names with `if`")
        if not isinstance(name, str):
            continue
        executors = pinned_executors(context.config)
        if executors is None:
            message = f"Airflow refuses this DAG unless `{name}` is among its executors, which aren't pinned"
            yield RULE.at(span, message, _PIN_HELP, cause=f"the executor `{name}`")
        elif name in executors.of_teams - executors.shared:
            message = f"Airflow refuses this DAG unless its bundle belongs to a team that has `{name}`"
            help = "pin `core.executor` to the shared executors and this team's, as one list"
            yield RULE.at(span, message, help)


_SOURCE = """
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    with DAG("orders"):
        BashOperator(task_id="load", bash_command="load", executor="KubernetesExecutor")
"""

RULE = Rule(
    id="unchecked-executor",
    severity="warning",
    explanation="""
        A task names an executor, and leoflow can't tell whether your Airflow has it. If it doesn't, Airflow
        refuses the whole DAG. Pin `core.executor` to your Airflow's setting, and each name is checked. The
        warning stays for a name that is a run-time value, and for an executor that only a team has.
    """,
    valid=[Snippet(_SOURCE, config='compile: {config: {core.executor: "LocalExecutor,KubernetesExecutor"}}')],
    invalid=[_SOURCE],
    check_file=once_per_place(check),
)
