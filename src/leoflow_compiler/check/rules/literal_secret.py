from __future__ import annotations

import re
from collections.abc import Iterator

from leoflow_artifact.airflow.sensitive import SHORTEST_SECRET, is_sensitive, normal_name
from leoflow_compiler.check.rule import Rule
from leoflow_compiler.core.diagnostics import Diagnostic, Span
from leoflow_compiler.core.paths import is_within
from leoflow_compiler.loading.outcome import Evaluation
from leoflow_compiler.loading.redaction.files import read_leniently
from leoflow_compiler.loading.redaction.literals import LiteralSecret, literal_secrets
from leoflow_compiler.project.context import Context

_HELP = "keep it in a connection or a Variable, and change it, since the repository's history has it"
# A path, a resource's name, prose, or a blank to fill in.
_NO_SECRET = re.compile(r"^(/|\./|~|arn:|projects/)|^\S+( [a-z]+){2,}|^(?i:your[ _-]|bearer\s*$|basic\s*$)")
# Ways to log in, which gcsfs takes as its `token`.
_LOGIN_METHODS = ("anon", "browser", "cache", "cloud", "google_default")


def check(evaluation: Evaluation, context: Context) -> Iterator[Diagnostic]:
    for file in evaluation.modules:
        if not is_within(file, context.config.root):
            continue
        source = read_leniently(file)
        for secret in literal_secrets(source):
            if _is_reference(secret):
                continue
            subject = f"the value of `{secret.name}`" if secret.name else "a password or key"
            yield RULE.at(_span(file, source, secret), f"{subject} is written in the source", _HELP)


def _is_reference(secret: LiteralSecret) -> bool:
    value = secret.value
    if len(value) < SHORTEST_SECRET or value in _LOGIN_METHODS or _NO_SECRET.search(value):
        return True
    is_variable_name = bool(re.fullmatch(r"[A-Z]+(_[A-Z]+)+", value)) and is_sensitive(value)
    return is_variable_name or normal_name(value) == normal_name(secret.name or "")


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
        URL, or as such an option of a command. Whoever can read the repository can read it, and an argument
        is copied into dag.json too. Messages and `leoflow diff` show it masked.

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
    ],
    check_file=check,
)
