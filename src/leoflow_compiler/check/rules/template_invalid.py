from __future__ import annotations

import linecache
import re
from collections.abc import Iterator

from leoflow_artifact import archives
from leoflow_artifact.airflow.airflow2 import table
from leoflow_artifact.airflow.context_keys import CONTEXT_KEYS, template_variables
from leoflow_artifact.model import Dag
from leoflow_artifact.values import Json, tag_of
from leoflow_compiler.analysis.task_templates import TaskTemplate, TemplateText, templates_of
from leoflow_compiler.analysis.templated import has_usual_jinja
from leoflow_compiler.check.per_place import once_per_place
from leoflow_compiler.check.rule import Rule, Snippet
from leoflow_compiler.core.diagnostics import Diagnostic, Span
from leoflow_compiler.loading.outcome import BuiltDag, TaskOrigin
from leoflow_compiler.project.context import Context
from leoflow_shim.core.problems import Advice, Rename
from leoflow_shim.core.suggest import did_you_mean, suggestion

# It renders its message late, with a variable and a filter of its own.
_RENDERS_ITS_OWN_WAY = "airflow.providers.slack.transfers.sql_to_slack_webhook.SqlToSlackWebhookOperator"
_JINJA = re.compile(r"\{\{.*?\}\}|\{%.*?%\}", re.DOTALL)
_HALVED = re.compile(
    rf"(?<![{{$])\{{( *)({'|'.join(sorted({*CONTEXT_KEYS, *table.CONTEXT_KEYS}))})"
    r"(\.\w[^{}\n]*|\[[^{}\n]*| *\|[^{}\n]*| *)\}"
)
_AS_LITERAL = "if the braces aren't meant for Airflow, put them between `{% raw %}` and `{% endraw %}`"

# A message, its help, and the text and line that it is about.
Fault = tuple[str, str, TemplateText, int]


def check(built: BuiltDag, context: Context, done: set[Span]) -> Iterator[Diagnostic]:
    for task in built.dag.tasks if has_usual_jinja(built.dag) else ():
        for template in templates_of(built, task):
            if "{" not in template.texts[0].text or template.span in done:
                continue
            for message, help, text, line in _faults(template, built, built.tasks[task.task_id], context):
                yield RULE.at(template.span, message, help, text.notes(line, context.config.root))


def _faults(template: TaskTemplate, built: BuiltDag, origin: TaskOrigin, context: Context) -> Iterator[Fault]:
    for text in template.texts:
        if error := text.reading.error:
            yield f"`{template.argument}` is not valid Jinja: {error[0]}", _AS_LITERAL, text, error[1]
    if _RENDERS_ITS_OWN_WAY in origin.lineage and template.argument == "slack_message":
        return
    if "template_undefined" not in built.dag.options and not origin.may_render_more:
        yield from _undefined_variables(template, built.dag, context.config.airflow_version)
    filters = built.dag.options.get("user_defined_filters", {})
    for text in template.texts:
        for name, line in text.reading.filters.items() if _is_known(filters) else ():
            if name not in filters:
                help = "add it to the DAG's `user_defined_filters`"
                yield f"templates have no filter `{name}`", help, text, line
        for name, line in text.reading.tests.items():
            yield f"templates have no test `{name}`", "use one of Jinja's tests, or `==`", text, line
    first = template.texts[0]
    if not first.path and (halved := _halved(first.text, template.span)):
        help = f"f-strings and `.format` halve braces; there, write `{{{{{{{halved}}}}}}}`"
        yield f"`{halved}` has single braces, so it isn't rendered", help, first, 1


def _undefined_variables(template: TaskTemplate, dag: Dag, airflow_version: int) -> Iterator[Fault]:
    macros = dag.options.get("user_defined_macros", {})
    # A template that can't be seen may define any name.
    if not _is_known(macros) or not template.complete:
        return
    offered = {*template_variables(airflow_version), *macros}
    optional = {name for text in template.texts for name in text.reading.optional}
    for text, lookup in template.lookups():
        name = lookup.path[0]
        # Those of Airflow 2 have a rule of their own.
        if name not in offered and name not in optional and name not in table.CONTEXT_KEYS:
            help = _suggestion(name, offered, dag) or _AS_LITERAL
            yield f"templates have no variable `{name}`", help, text, lookup.line


def _is_known(definitions: Json) -> bool:
    return isinstance(definitions, dict) and tag_of(definitions) is None


def _suggestion(name: str, known: set[str], dag: Dag) -> str:
    if name == "try_number":
        return Advice("use `ti.try_number`", [Rename(name, "ti.try_number")])
    return suggestion(name, f"params.{name}") if name in dag.params else did_you_mean(name, known, "")


def _halved(text: str, span: Span) -> str | None:
    for found in _HALVED.finditer(_JINJA.sub("", text)) if _HALVED.search(text) else ():
        space, name, rest = found.groups()
        if space and (rest.strip() or "_" in name or name in ("ds", "ts")):
            return found[0]
        # `{ds}` or `{ task }` may belong to another language, unless the source shows it doubled.
        linecache.checkcache(span.file)
        if f"{{{found[0]}}}" in "".join(archives.source_lines(span.file)[span.line - 1 : span.end_line]):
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
            task_id="tell",
            sql="select 1",
            sql_conn_id="shop",
            slack_webhook_conn_id="team",
            slack_message="{{ results_df | tabulate }}",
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
