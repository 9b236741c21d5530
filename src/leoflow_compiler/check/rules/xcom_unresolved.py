from __future__ import annotations

from collections.abc import Iterator

from leoflow_artifact.model import Task
from leoflow_artifact.values import payloads
from leoflow_compiler.analysis.context_use import context_use
from leoflow_compiler.analysis.pulls import pulls_of
from leoflow_compiler.analysis.pushes import pushes_in
from leoflow_compiler.check.per_place import once_per_place
from leoflow_compiler.check.rule import Rule
from leoflow_compiler.core.diagnostics import Diagnostic, Span
from leoflow_compiler.loading.outcome import BuiltDag
from leoflow_compiler.project.context import Context

# Each of these is called with the task's context, and so can push.
_HOOKS = ("pre_execute", "post_execute", "on_execute_callback", "on_success_callback", "on_failure_callback")


def check(built: BuiltDag, context: Context, done: set[Span]) -> Iterator[Diagnostic]:
    for task in built.dag.tasks:
        origin = built.tasks[task.task_id]
        for name, value in task.arguments():
            for result in payloads(value, "$xcom") if isinstance(value, dict | list) else ():
                fixed = name in task.args or name in task.attributes
                if fixed and name not in task.templated_fields and not origin.may_render_more:
                    message = f"`{name}` isn't templated, so it never gets the result that it is given"
                    help = "set it in a `@task`, or add it to `template_fields` in a subclass"
                    yield RULE.at(origin.span_of(name), message, help)
                else:
                    yield from _unpushed(built, result["task_id"], result["key"], origin.span_of(name))
    for pull in pulls_of(built):
        if pull.key is not None:
            yield from _unpushed(built, pull.task_id, pull.key, pull.span)


def _unpushed(built: BuiltDag, task_id: str, key: str, span: Span) -> Iterator[Diagnostic]:
    source = built.dag.tasks_by_id.get(task_id)
    if source is None or (key == "return_value" and source.args.get("do_xcom_push") is not False):
        return
    if not _pushes_only_its_result(built, source):
        return
    settings = dict(source.arguments())
    message = f"`{task_id}` doesn't push the key `{key}`"
    if settings.get("do_xcom_push") is False:
        yield RULE.at(span, message, f"remove `do_xcom_push=False` from `{task_id}`")
    elif key != "return_value" and not settings.get("multiple_outputs") and "expand_kwargs" not in settings:
        help = f"give `{task_id}` `multiple_outputs=True`, or take its whole result and look the key up"
        yield RULE.at(span, message, help)


def _pushes_only_its_result(built: BuiltDag, task: Task) -> bool:
    if any(task.args.get(hook) for hook in _HOOKS):
        return False
    # A template can push too.
    if any("xcom_push" in str(value) for name, value in task.arguments() if name in task.templated_fields):
        return False
    origin = built.tasks[task.task_id]
    if task.type != "python" or origin.function is None:
        return task.type == "bash"
    use = context_use(built, task)
    has_instance = any(read.key in ("ti", "task_instance") for read in use.keys)
    return not (use.holds_context or has_instance or pushes_in(origin.code))


_KEY = """
    from airflow.sdk import DAG, task

    @task
    def count():
        return {"orders": 3}

    @task
    def show(number):
        print(number)

    with DAG("orders"):
        show(count()["orders"])
"""
_ARGUMENT = """
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    with DAG("orders"):
        pick = BashOperator(task_id="pick", bash_command="echo utf-8")
        BashOperator(task_id="load", bash_command="load", output_encoding=pick.output)
"""
_IN_CWD = _ARGUMENT.replace("output_encoding", "cwd")

RULE = Rule(
    id="xcom-unresolved",
    severity="warning",
    explanation="""
        A task's result can't arrive where it is sent, for one of two reasons.

        - It is given to an argument that isn't templated. The operator gets the `XComArg` object in place of
          the value, and no edge is made. `leoflow catalog` shows which arguments are templated.
        - It asks for a key that the task doesn't push. `result["key"]` names an XCom, not an item of the
          returned dict, unless the task has `multiple_outputs=True` or is annotated to return a dict.
    """,
    valid=[
        _KEY.replace("@task\n    def count", "@task(multiple_outputs=True)\n    def count"),
        _KEY.replace("def count():", "def count() -> dict[str, int]:"),
        _KEY.replace("def count():", "def count(ti):"),
        _IN_CWD,
        _IN_CWD.replace("utf-8", "{{ ti.xcom_push('to', '/tmp') }}").replace(".output", '.output["to"]'),
    ],
    invalid=[_KEY, _ARGUMENT, _IN_CWD.replace('utf-8"', 'utf-8", do_xcom_push=False')],
    check_file=once_per_place(check),
)
