from _snippets import one_task

from leoflow_compiler.rules import Rule

POOLS = ("default_pool", "warehouse")


def check(built, context):
    for task in built.dag.tasks:
        if task.pool not in POOLS:
            span = built.tasks[task.task_id].span_of("pool")
            yield RULE.at(span, f"there is no pool `{task.pool}`", f"use one of {', '.join(POOLS)}")


RULE = Rule(
    id="allowed-pools",
    severity="error",
    explanation="A task names a pool that the deployment doesn't have, so it would never be scheduled.",
    valid=[one_task(), one_task('pool="warehouse"')],
    invalid=[one_task('pool="gpu"')],
    check_dag=check,
)
