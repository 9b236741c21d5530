from __future__ import annotations

from collections.abc import Iterator

from leoflow_compiler.analysis.executors import named_executors, pinned_executors
from leoflow_compiler.check.per_place import once_per_place
from leoflow_compiler.check.rule import Rule, Snippet
from leoflow_compiler.core.diagnostics import Diagnostic, Span
from leoflow_compiler.loading.outcome import BuiltDag
from leoflow_compiler.project.context import Context
from leoflow_shim.core.suggest import did_you_mean

_HELP = "name one that `core.executor` lists, or add it to that pin and to Airflow's configuration"


def check(built: BuiltDag, context: Context, done: set[Span]) -> Iterator[Diagnostic]:
    for name, span in named_executors(built):
        if not isinstance(name, str):
            continue
        executors = pinned_executors(context.config)
        if executors is None or name in executors.shared | executors.of_teams:
            continue
        help = _HELP
        if not executors.is_secret:
            help = did_you_mean(name, sorted(executors.shared), _HELP)
        yield RULE.at(span, f"`{name}` isn't among the executors that `core.executor` is pinned to", help)


def _on(executor: str) -> Snippet:
    source = f"""
        from airflow.providers.standard.operators.bash import BashOperator
        from airflow.sdk import DAG

        with DAG("orders"):
            BashOperator(task_id="load", bash_command="load", executor="{executor}")
    """
    return Snippet(source, config='compile: {config: {core.executor: "CeleryExecutor,KubernetesExecutor"}}')


RULE = Rule(
    id="unknown-executor",
    severity="error",
    explanation="""
        A task's `executor` isn't one of those that the project's pin of `core.executor` lists, so Airflow
        refuses the whole DAG. A task may name an executor by its alias, its class's name or its class's path.
        Without the pin, the finding is `unchecked-executor`.
    """,
    valid=[_on("KubernetesExecutor")],
    invalid=[_on("KubernetsExecutor")],
    check_file=once_per_place(check),
)
