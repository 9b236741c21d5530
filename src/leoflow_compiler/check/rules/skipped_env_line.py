from __future__ import annotations

from collections.abc import Iterator

from leoflow_compiler.check.rule import Rule, Snippet
from leoflow_compiler.core.diagnostics import Diagnostic
from leoflow_compiler.loading.outcome import Evaluation
from leoflow_compiler.project.config.pins import skipped_env_lines
from leoflow_compiler.project.context import Context


def check_file(evaluation: Evaluation, context: Context) -> Iterator[Diagnostic]:
    config = context.config
    if not (lines := skipped_env_lines(config)):
        return
    name = config.compile["env_file"]
    # At the setting, since the line itself may hold a secret.
    for place, settings in config.compile_sections().items():
        if settings.get("env_file") == name:
            message = f"`{name}` has text that isn't of the form NAME=value, which was skipped"
            help = f"correct line {', '.join(map(str, lines))} there, or start it with `#`"
            yield RULE.at(config.span_of(*place, "env_file"), message, help)
            return


_SOURCE = """
    from airflow.sdk import DAG

    dag = DAG("orders")
"""
_CONFIG = "compile: {env_file: ci.env}"

RULE = Rule(
    id="skipped-env-line",
    severity="warning",
    explanation="""
        A line of `compile.env_file` isn't an assignment, so it pins nothing. It is skipped, as python-dotenv
        skips it. Correct it, or make it a comment.
    """,
    valid=[Snippet(_SOURCE, _CONFIG, {"ci.env": "STAGE=prod"})],
    invalid=[Snippet(_SOURCE, _CONFIG, {"ci.env": "STAGE: prod"})],
    check_file=check_file,
)
