from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from leoflow_artifact.airflow.airflow2 import table
from leoflow_artifact.airflow.argument_groups import (
    DOCS,
)
from leoflow_artifact.airflow.context_keys import CONTEXT_KEYS
from leoflow_artifact.model import Param
from leoflow_artifact.values import Json
from leoflow_compiler.analysis.templated import texts_in
from leoflow_compiler.check.per_place import once_per_place
from leoflow_compiler.check.rule import Rule
from leoflow_compiler.core.diagnostics import Diagnostic, Span
from leoflow_compiler.loading.outcome import BuiltDag
from leoflow_compiler.project.context import Context

# Other tools use doubled braces too, so only a use of Airflow's own variables counts.
_AIRFLOW_JINJA = re.compile(
    rf"\{{\{{-?\s*({'|'.join(sorted({*CONTEXT_KEYS, *table.CONTEXT_KEYS}))})\b(?!\s*\()[^{{}}\n]*\}}\}}"
)
# Prose may show a template, and Airflow renders the last of these by other means.
_EXEMPT = frozenset({*DOCS, "map_index_template"})


def check(built: BuiltDag, context: Context, done: set[Span]) -> Iterator[Diagnostic]:
    yield from _in_params(built.dag.params, built.span_of("params"))
    for task in built.dag.tasks:
        origin = built.tasks[task.task_id]
        if origin.may_render_more:
            continue
        yield from _in_params(task.params, origin.span_of("params"))
        for name, value in (*task.args.items(), ("pool", task.pool)):
            if name not in task.templated_fields and name not in _EXEMPT and (jinja := _jinja_in(value)):
                message = f"`{name}` isn't templated, so `{jinja}` stays as it is"
                help = (
                    "the scheduler reads it before anything is rendered, so give a plain value"
                    if name in ("pool", "queue", "executor", "executor_config")
                    else "compute it in a `@task`, or add the argument to `template_fields` in a subclass"
                )
                yield RULE.at(origin.span_of(name), message, help)


def _in_params(params: Mapping[str, Param], span: Span) -> Iterator[Diagnostic]:
    for name, param in params.items():
        if jinja := _jinja_in(list(param.default)):
            message = f"params aren't rendered, so `{jinja}` in `{name}` stays as it is"
            yield RULE.at(span, message, "write the template where the param is used")


def _jinja_in(value: Json) -> str | None:
    for template in texts_in("", value):
        if "{{" in template.text and (found := _AIRFLOW_JINJA.search(template.text)):
            return found[0]
    return None


def _given(arguments: str) -> str:
    return f"""
        from airflow.providers.standard.operators.bash import BashOperator
        from airflow.sdk import DAG

        with DAG("orders"):
            BashOperator(task_id="load", {arguments})
    """


_OWN = """
    from airflow.sdk import DAG, BaseOperator

    class LoadOperator(BaseOperator):
        template_fields = ()

        def __init__(self, day, **kwargs):
            super().__init__(**kwargs)
            self.path = f"/data/{day}"

    with DAG("orders"):
        LoadOperator(task_id="load", day="{{ ds }}")
"""

RULE = Rule(
    id="template-not-rendered",
    severity="warning",
    explanation="""
        Jinja stands where Airflow never renders it, so the task gets the braces as text. Only an operator's
        `template_fields` are rendered, and only once: a template inside a param's value is not.

        Move the template to a templated argument (`leoflow catalog` shows which those are), or add the
        argument to `template_fields` in a subclass.
    """,
    valid=[
        _given('bash_command="load {{ ds }}"'),
        _given('bash_command="load", doc_md="Loads `{{ ds }}`.", map_index_template="{{ task.env }}"'),
        _given('bash_command="docker ps --format {{ params.layout }}", params={"layout": "{{.ID}}"}'),
        _OWN.replace("= ()", '= ("path",)'),
    ],
    invalid=[
        _given('bash_command="load {{ params.day }}", params={"day": "{{ ds }}"}'),
        _given('bash_command="load", queue="{{ var.value.lane }}"'),
        _given('bash_command="load", pool="{{ params.pool }}"'),
        _OWN,
    ],
    check_file=once_per_place(check),
)
