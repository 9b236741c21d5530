from _snippets import one_task

from leoflow_compiler.rules import Rule


def check(built, context):
    for task in built.dag.tasks:
        if not 1 <= task.retries <= 5:
            span = built.tasks[task.task_id].span_of("retries")
            yield RULE.at(span, f"`{task.task_id}` has {task.retries} retries", "use 1 to 5")


RULE = Rule(
    id="retries-in-range",
    severity="warning",
    explanation="A task has no retries, so any hiccup fails it, or over 5, which hide a real failure.",
    valid=[one_task("retries=1"), one_task("retries=5")],
    invalid=[one_task(), one_task("retries=6")],
    check_dag=check,
)
