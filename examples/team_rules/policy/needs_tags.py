from _snippets import one_task

from leoflow_compiler.rules import Rule


def check(built, context):
    if not built.dag.tags:
        yield RULE.at(built.span_of("tags"), f"`{built.dag.dag_id}` has no tags", "tag it with its domain")


RULE = Rule(
    id="needs-tags",
    severity="warning",
    explanation="A DAG has no tags, so no filter in Airflow's list finds it.",
    valid=[one_task(dag_arguments='tags=["finance"]')],
    invalid=[one_task()],
    check_dag=check,
)
