from __future__ import annotations

from collections.abc import Iterator

from leoflow_compiler.analysis.failures import hidden_failures
from leoflow_compiler.check.per_place import once_per_place
from leoflow_compiler.check.rule import Rule
from leoflow_compiler.core.diagnostics import Diagnostic, Note, Span
from leoflow_compiler.loading.outcome import BuiltDag
from leoflow_compiler.project.context import Context


def check(built: BuiltDag, context: Context, done: set[Span]) -> Iterator[Diagnostic]:
    for failing, task in hidden_failures(built):
        message = (
            f"the run succeeds even if `{failing}` fails, "
            f"since `{task.task_id}` has the trigger rule `{task.trigger_rule}`"
        )
        help = f"add a last task that is downstream of `{failing}` and has the default trigger rule"
        if task.trigger_rule == "all_done" and not built.dag.downstream[task.task_id]:
            help = f"mark `{task.task_id}` with `.as_teardown()` in place of the rule, or {help}"
        span = built.tasks[task.task_id].span_of("trigger_rule")
        yield RULE.at(span, message, help, [Note("this task's failure is hidden", built.tasks[failing].span)])


def _wired(wiring: str, rule: str = "all_done", command: str = "tidy") -> str:
    return f"""
        from airflow.providers.standard.operators.bash import BashOperator
        from airflow.providers.standard.operators.empty import EmptyOperator
        from airflow.sdk import DAG

        with DAG("orders"):
            load = BashOperator(task_id="load", bash_command="load")
            after = BashOperator(task_id="after", bash_command="{command}", trigger_rule="{rule}")
            {wiring}
    """


_CHECKED = """
    from airflow.sdk import DAG, task

    @task
    def load(): ...

    @task(trigger_rule="all_done")
    def report(ti):
        if "failed" in str(ti.get_task_states(ti.dag_id, run_ids=[ti.run_id])):
            raise RuntimeError("a task failed")

    with DAG("orders"):
        load() >> report()
"""

RULE = Rule(
    id="hidden-failure",
    severity="warning",
    explanation="""
        A task can fail while its run is marked as a success, so no failure callback of the DAG is called and
        nothing shows red. Airflow takes a run's state from the tasks that have nothing downstream. A trigger
        rule such as `all_done` or `one_failed` on the only way there stops the failure.

        Make a clean-up task a teardown, which the run's state leaves out. Otherwise add a last task with the
        default rule, downstream of the work. A task that watches the others and fails on purpose counts too,
        and so does one that needs the failed task's result.
    """,
    valid=[
        _wired("load >> after.as_teardown()", "all_success"),
        _wired('load >> [after, EmptyOperator(task_id="end")]'),
        _wired("load >> after", "one_failed", "exit 1"),
        _wired("load >> after", "none_failed"),
        _wired('EmptyOperator(task_id="start") >> after'),
        _wired("load >> after", command="mail {{ ti.xcom_pull('load') }}"),
        _CHECKED,
    ],
    invalid=[
        _wired("load >> after"),
        _wired("load >> after", "one_failed"),
        _wired('load >> EmptyOperator(task_id="join") >> after >> EmptyOperator(task_id="end")'),
        _wired("load >> after.as_teardown(on_failure_fail_dagrun=True)", "all_success"),
        _CHECKED.replace("raise RuntimeError", "print"),
    ],
    check_file=once_per_place(check, whole_graph=True),
)
