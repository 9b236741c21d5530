from __future__ import annotations

from collections.abc import Iterator

from leoflow_compiler.analysis.task_templates import templates_of
from leoflow_compiler.analysis.templated import has_usual_jinja, rendered_texts
from leoflow_compiler.check.per_place import once_per_place
from leoflow_compiler.check.rule import Rule, Snippet
from leoflow_compiler.core.diagnostics import Diagnostic, Span
from leoflow_compiler.loading.outcome import BuiltDag
from leoflow_compiler.project.context import Context


def check(built: BuiltDag, context: Context, done: set[Span]) -> Iterator[Diagnostic]:
    for task in built.dag.tasks if has_usual_jinja(built.dag) else ():
        origin = built.tasks[task.task_id]
        for template in rendered_texts(task) if origin.template_ext else ():
            if template.path is None and template.text.endswith(origin.template_ext):
                ending = next(one for one in origin.template_ext if template.text.endswith(one))
                message = (
                    f"a value of `{template.argument}` ends in `{ending}`, so Airflow takes it for a template"
                    " file, and there is none"
                )
                yield RULE.at(origin.span_of(template.argument), message, _help(template.text))
        for including in templates_of(built, task):
            for text, inclusion in including.missing:
                yield RULE.at(
                    including.span,
                    f"`{including.argument}` includes the template `{inclusion.names[0]}`, and there is none",
                    "give a path from the DAG file's folder or from `template_searchpath`",
                    text.notes(inclusion.line, context.config.root),
                )


def _help(text: str) -> str:
    as_text = "end it with a space, or wrap it in `literal(...)`"
    if "{{" in text:
        return "a file's name isn't rendered; to keep this as text, end it as in `name.{{ 'ext' }}`"
    if len(text.split()) > 1:
        return f"to keep it as text, {as_text}"
    return f"give a path from the DAG file's folder or from `template_searchpath`; if it is text, {as_text}"


def _given(arguments: str, options: str = "") -> str:
    return f"""
        from airflow.providers.standard.operators.bash import BashOperator
        from airflow.sdk import DAG

        with DAG("orders"{options}):
            BashOperator(task_id="load", {arguments})
    """


RULE = Rule(
    id="template-file-missing",
    severity="warning",
    explanation="""
        A templated value ends in one of its operator's `template_ext`, such as `.sh` or `.sql`, so Airflow
        takes all of it for the name of a template file. There is no such file in the DAG file's folder or
        on `template_searchpath`, and the task will fail with `TemplateNotFound`. The same goes for a file
        that a template includes, imports or extends.

        Correct the path, which is relative to those folders even if it starts with a slash. If the value is
        a command, end it with a space. Nothing is reported when a search folder lies outside the project.
    """,
    valid=[
        _given('bash_command="bash /opt/load.sh "'),
        Snippet(_given('bash_command="load.sh"'), files={"load.sh": "load {{ ds }}"}),
        _given('bash_command="load.sh"', ', template_searchpath="/opt/scripts"'),
    ],
    invalid=[
        _given('bash_command="bash /opt/load.sh"'),
        _given('bash_command="$NEXT", env={"NEXT": "load.sh"}'),
        Snippet(_given('bash_command=__file__.replace("dag.py", "load.sh")'), files={"load.sh": "load"}),
    ],
    check_file=once_per_place(check),
)
