from __future__ import annotations

from collections.abc import Iterator

from leoflow_compiler.check.comments import ignore_comments
from leoflow_compiler.check.ignore import refusal_to_ignore
from leoflow_compiler.check.registry import rules_of
from leoflow_compiler.check.rule import Rule
from leoflow_compiler.core.diagnostics import Diagnostic
from leoflow_compiler.loading.outcome import Evaluation
from leoflow_compiler.project.context import Context


def check_file(evaluation: Evaluation, context: Context) -> Iterator[Diagnostic]:
    # Some errors are warnings under a pinned provider, and can then be ignored.
    softened = {found.rule for found in evaluation.diagnostics if found.severity == "warning"}
    for file in evaluation.modules:
        for name, span in ignore_comments(file, context.config).names:
            if not name:
                help = "name the rules, as in `# leoflow: ignore[unstable-dag]`"
                yield RULE.at(span, "this comment names no rule, so it ignores nothing", help)
            elif name not in softened and (refusal := refusal_to_ignore(name, rules_of(context.config))):
                yield RULE.at(span, *refusal)


_SOURCE = """
    from datetime import datetime

    from airflow.sdk import DAG

    dag = DAG("orders", start_date=datetime.now())  # leoflow: ignore[unstable-dag]
"""

RULE = Rule(
    id="invalid-ignore",
    severity="warning",
    explanation="""
        A `# leoflow: ignore[rule]` comment has no effect: it names no rule, a rule that doesn't exist, or an
        error that keeps a file from compiling. `leoflow explain` lists the rules.
    """,
    valid=[_SOURCE],
    invalid=[
        _SOURCE.replace("unstable-dag", "unstabel-dag"),
        _SOURCE.replace("unstable-dag", "cycle"),
        _SOURCE.replace("[unstable-dag]", ""),
    ],
    check_file=check_file,
)
