from _snippets import one_task

from leoflow_compiler.rules import Rule


def check(built, context):
    for task in built.dag.tasks:
        if task.owner in (None, "airflow"):
            span = built.tasks[task.task_id].span_of("owner")
            yield RULE.at(span, f"`{task.task_id}` has no owner", "set `owner` in the DAG's `default_args`")


RULE = Rule(
    id="needs-owner",
    severity="error",
    explanation="A task has no owner, so nobody is called when it fails.",
    valid=[one_task('owner="payments"'), one_task(dag_arguments='default_args={"owner": "payments"}')],
    invalid=[one_task(), one_task('owner="airflow"')],
    check_dag=check,
)
