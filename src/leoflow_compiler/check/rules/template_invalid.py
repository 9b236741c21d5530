from __future__ import annotations

import linecache
import os
import re
from collections.abc import Iterator

from leoflow_artifact.airflow.airflow2 import table
from leoflow_artifact.airflow.context_keys import CONTEXT_KEYS
from leoflow_artifact.model import Dag
from leoflow_artifact.values import Json, tag_of
from leoflow_compiler.analysis.jinja import read_template
from leoflow_compiler.analysis.templated import Template, has_usual_jinja, rendered_texts
from leoflow_compiler.check.per_place import once_per_place
from leoflow_compiler.check.rule import Rule, Snippet
from leoflow_compiler.core.diagnostics import Diagnostic, Note, Span
from leoflow_compiler.loading.outcome import BuiltDag, TaskOrigin
from leoflow_compiler.project.context import Context
from leoflow_shim.core.suggest import did_you_mean

# It renders its message late, with a variable and a filter of its own.
_RENDERS_ITS_OWN_WAY = "airflow.providers.slack.transfers.sql_to_slack_webhook.SqlToSlackWebhookOperator"
_JINJA = re.compile(r"\{\{.*?\}\}|\{%.*?%\}", re.DOTALL)
_HALVED = re.compile(
    rf"(?<![{{$])\{{( *)({'|'.join(sorted({*CONTEXT_KEYS, *table.CONTEXT_KEYS}))})"
    r"(\.\w[^{}\n]*|\[[^{}\n]*| *\|[^{}\n]*| *)\}"
)


def check(built: BuiltDag, context: Context, done: set[Span]) -> Iterator[Diagnostic]:
    for task in built.dag.tasks if has_usual_jinja(built.dag) else ():
        origin = built.tasks[task.task_id]
        for template in rendered_texts(task):
            if "{" not in template.text or (span := origin.span_of(template.argument)) in done:
                continue
            for message, help, line in _faults(template, span, built.dag, origin):
                file = template.path and os.path.normpath(os.path.join(context.config.root, template.path))
                notes = [Note("on this line", Span(file, line, 1, line, 1))] if file else []
                yield RULE.at(span, message, help, notes)


def _faults(template: Template, span: Span, dag: Dag, origin: TaskOrigin) -> Iterator[tuple[str, str, int]]:
    reading = read_template(template.text)
    literal = "if the braces aren't meant for Airflow, put them between `{% raw %}` and `{% endraw %}`"
    if reading.error:
        yield f"`{template.argument}` is not valid Jinja: {reading.error[0]}", literal, reading.error[1]
    if _RENDERS_ITS_OWN_WAY in origin.lineage and template.argument == "slack_message":
        return
    macros, filters = (dag.options.get(f"user_defined_{kind}", {}) for kind in ("macros", "filters"))
    if _is_known(macros) and "template_undefined" not in dag.options and not origin.may_render_more:
        for name, line in reading.names.items():
            # Those of Airflow 2 have a rule of their own.
            if not any(
                name in known for known in (CONTEXT_KEYS, table.CONTEXT_KEYS, macros, reading.optional)
            ):
                help = _suggestion(name, {*CONTEXT_KEYS, *macros}, dag) or literal
                yield f"templates have no variable `{name}`", help, line
    for name, line in reading.filters.items() if _is_known(filters) else ():
        if name not in filters:
            yield f"templates have no filter `{name}`", "add it to the DAG's `user_defined_filters`", line
    if not template.path and (halved := _halved(template.text, span)):
        help = f"f-strings and `.format` halve braces; there, write `{{{{{{{halved}}}}}}}`"
        yield f"`{halved}` has single braces, so it isn't rendered", help, 1


def _is_known(definitions: Json) -> bool:
    return isinstance(definitions, dict) and tag_of(definitions) is None


def _suggestion(name: str, known: set[str], dag: Dag) -> str:
    return f"did you mean `params.{name}`?" if name in dag.params else did_you_mean(name, known, "")


def _halved(text: str, span: Span) -> str | None:
    for found in _HALVED.finditer(_JINJA.sub("", text)) if _HALVED.search(text) else ():
        space, name, rest = found.groups()
        if space and (rest.strip() or "_" in name or name in ("ds", "ts")):
            return found[0]
        # `{ds}` or `{ task }` may belong to another language, unless the source shows it doubled.
        linecache.checkcache(span.file)
        if f"{{{found[0]}}}" in "".join(linecache.getlines(span.file)[span.line - 1 : span.end_line]):
            return found[0]
    return None


def _running(command: str, options: str = "") -> str:
    return f"""
        from airflow.providers.standard.operators.bash import BashOperator
        from airflow.sdk import DAG

        TABLE = "orders"

        with DAG("orders"{options}):
            BashOperator(task_id="load", bash_command={command})
    """


_SLACK = """
    from airflow.providers.slack.transfers.sql_to_slack_webhook import SqlToSlackWebhookOperator
    from airflow.sdk import DAG

    with DAG("orders"):
        SqlToSlackWebhookOperator(
            task_id="tell", sql="select 1", sql_conn_id="shop", slack_message="{{ results_df | tabulate }}"
        )
"""

RULE = Rule(
    id="template-invalid",
    severity="warning",
    explanation="""
        A templated argument or template file won't render as meant. Airflow loads the DAG, and the mistake
        shows only when the task runs.

        - The text isn't valid Jinja. Braces of another language, such as Bash's `${#items[@]}`, belong
          between `{% raw %}` and `{% endraw %}`.
        - It uses a variable or filter that neither Airflow nor the DAG defines.
        - An f-string or `.format` has turned `{{ ds }}` into `{ ds }`, which stays as it is. Write four
          braces on each side there.
    """,
    valid=[
        _running('f"load {TABLE} {{{{ ds }}}}"'),
        _running("f\"awk '{{ print $1 }}' {TABLE} ${{ds}}\""),
        _running('"{% for day in [ds] %}{{ day }} {{ loop.index }} {{ other | default(1) }}{% endfor %}"'),
        _running('"load {{ region }}"', ', user_defined_macros={"region": "eu"}'),
        _running('"load {{ logical_date | ds_nodash }} {% raw %}{{ .Id }}{% endraw %}"'),
        _running('"load {{ .Id }}"', ', jinja_environment_kwargs={"variable_start_string": "<<"}'),
        Snippet(_SLACK, config="connectors: [slack]"),
    ],
    invalid=[
        _running('f"load {TABLE} {{ ds }}"'),
        _running('f"load {TABLE} {{ds}}"'),
        _running('"load {{ ds }"'),
        _running('"echo ${#items[@]}"'),
        _running('"load {{ ds_no_dash }}"'),
        _running('"load {{ ds | nodash }}"'),
        Snippet(_running('"load.sh"'), files={"load.sh": "load {{ day }}"}),
    ],
    check_file=once_per_place(check),
)
