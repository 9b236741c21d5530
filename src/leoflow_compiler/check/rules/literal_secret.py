from __future__ import annotations

from collections.abc import Iterator

from leoflow_artifact.values import payloads
from leoflow_compiler.check.rule import Rule, Snippet
from leoflow_compiler.core.diagnostics import Diagnostic, Span
from leoflow_compiler.core.paths import is_within
from leoflow_compiler.loading.outcome import Evaluation
from leoflow_compiler.loading.redaction.files import read_leniently
from leoflow_compiler.loading.redaction.literals import LiteralSecret, is_reference, literal_secrets
from leoflow_compiler.loading.redaction.patterns import IN_VALUE, find_secrets
from leoflow_compiler.project.context import Context

_HELP = "keep it in a connection or a Variable, and change it, since the repository's history has it"


def check(evaluation: Evaluation, context: Context) -> Iterator[Diagnostic]:
    for file in evaluation.modules:
        if not is_within(file, context.config.root):
            continue
        source = read_leniently(file)
        for secret in literal_secrets(source):
            if is_reference(secret.value, secret.name):
                continue
            subject = f"the value of `{secret.name}`" if secret.name else "a password or key"
            yield RULE.at(_span(file, source, secret), f"{subject} is written in the source", _HELP)
    yield from _in_templates(evaluation)


def _in_templates(evaluation: Evaluation) -> Iterator[Diagnostic]:
    """At the argument that names the file, since an excerpt of the file wouldn't be masked."""
    places: dict[tuple[str, str], Span] = {}
    for built in evaluation.dags:
        for task in built.dag.tasks:
            for name, value in task.arguments():
                for file in payloads(value, "$file") if name in task.templated_fields else ():
                    places.setdefault((file["path"], file["text"]), built.tasks[task.task_id].span_of(name))
    for (path, text), span in places.items():
        if any(not is_reference(match.value, match.name) for match in find_secrets(text, IN_VALUE)):
            yield RULE.at(span, f"a password or key is written in {path}, which dag.json holds whole", _HELP)


def _span(file: str, source: str, secret: LiteralSecret) -> Span:
    lines = source.split("\n")

    def column(line: int, offset: int) -> int:
        return 1 + len(lines[line - 1].encode()[:offset].decode(errors="ignore"))

    first, last = secret.node.lineno, secret.node.end_lineno or secret.node.lineno
    start, end = column(first, secret.node.col_offset), column(last, secret.node.end_col_offset or 0)
    return Span(file, first, start, last, end)


def _given(arguments: str) -> str:
    return f"""
        from airflow.providers.standard.operators.bash import BashOperator
        from airflow.sdk import DAG

        with DAG("orders"):
            BashOperator(task_id="load", {arguments})
    """


RULE = Rule(
    id="literal-secret",
    severity="warning",
    explanation="""
        A secret is written in the source: under a name such as `password` or `api_key`, as the password of a
        URL, or as such an option of a command. Whoever can read the repository can read it. An argument
        that holds one is a run-time value in dag.json, so its task runs from source; a template file is
        copied as it is. Messages and `leoflow diff` show it masked.

        Keep it in a connection or a Variable. Templates, empty values and references such as `secret_name`
        or `token_conn_id` aren't reported.
    """,
    valid=[
        _given('bash_command="load", env={"PGPASSWORD": "{{ conn.shop.password }}"}'),
        _given('bash_command="load --token $TOKEN", env={"SECRET_NAME": "shop", "PASSWORD": ""}'),
    ],
    invalid=[
        _given('bash_command="load", env={"PGPASSWORD": "tr0ub4dor"}'),
        _given('bash_command="psql postgres://app:tr0ub4dor@db/shop"'),
        Snippet(_given('bash_command="load.sh"'), files={"load.sh": "load --password tr0ub4dor"}),
    ],
    check_file=check,
)
