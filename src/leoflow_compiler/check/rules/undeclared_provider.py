from __future__ import annotations

import os
from collections.abc import Iterator

from leoflow_compiler.check.rule import Rule, Snippet
from leoflow_compiler.core.diagnostics import Diagnostic, Subject
from leoflow_compiler.loading.outcome import Evaluation
from leoflow_compiler.loading.used_packages import providers_used
from leoflow_compiler.project.config.model import CONFIG_NAME
from leoflow_compiler.project.context import Context
from leoflow_compiler.project.dependencies.connectors import short_name
from leoflow_shim.core.problems import Advice, Setting
from leoflow_shim.core.suggest import did_you_mean


def check_file(evaluation: Evaluation, context: Context) -> Iterator[Diagnostic]:
    for package, span in providers_used(evaluation, context.catalog).items():
        if package not in context.declared.available:
            message = f"the provider {package} is used but not declared"
            setting = _declaration(package, context)
            doubt = _doubt(package, context)
            help = Advice(doubt + _help(setting, context), settings=[] if doubt else [setting])
            yield RULE.at(span, message, help, cause=package, subject=Subject("provider", package))


def _doubt(package: str, context: Context) -> str:
    """A provider that the catalog lacks may be new, or a misspelling that nobody should install."""
    if package in context.catalog.packages:
        return ""
    known = filter(None, map(short_name, context.catalog.packages))
    guess = did_you_mean(short_name(package) or package, known, "check its spelling.")
    return f"leoflow doesn't know this provider; {guess} If it is right, "


def _declaration(package: str, context: Context) -> Setting:
    connector = short_name(package) if package in context.catalog.packages else None
    key, entry = ("connectors", connector) if connector else ("dependencies", package)
    return Setting((key,), entry, is_item=True)


def _help(declaration: Setting, context: Context) -> str:
    config = context.config
    [key], entry = declaration.keys, declaration.value
    if config.file is None:
        return f"create {CONFIG_NAME} at the project's root, with the line `{key}: [{entry}]`"
    name = os.path.basename(config.file)
    if key in config.spans:
        return f"add `{entry}` to the list in {name}, as in `{key}: [..., {entry}]`"
    return f"add the line `{key}: [{entry}]` to {name}"


_OPERATOR = """
    from airflow.providers.amazon.aws.operators.s3 import S3CreateBucketOperator
    from airflow.sdk import DAG

    with DAG("orders"):
        S3CreateBucketOperator(task_id="create", bucket_name="orders")
"""
_HOOK_IN_BODY = """
    from airflow.sdk import DAG, task

    @task
    def count():
        from airflow.providers.postgres.hooks.postgres import PostgresHook

        return PostgresHook().get_first("select count(*) from orders")

    with DAG("orders"):
        count()
"""
_DECORATOR = """
    from airflow.sdk import DAG, task

    @task.docker(image="python:3.12")
    def count():
        return 1

    with DAG("orders"):
        count()
"""

RULE = Rule(
    id="undeclared-provider",
    severity="error",
    ignorable=True,
    explanation="""
        The file uses a provider that the project doesn't declare, so the DAG would fail wherever only
        the declared packages are installed. Every use counts: an operator, a `@task` variant, or a hook
        that a task's body imports.

        Declare it under `connectors:` or `dependencies:` in leoflow.yaml, or in the file that
        `requirements:` names. A provider that comes with Airflow, or that a declared provider requires,
        needs no entry.
    """,
    valid=[
        Snippet(_OPERATOR, config="connectors: [aws]"),
        Snippet(_OPERATOR, config="dependencies: ['apache-airflow[amazon]']"),
        Snippet(_HOOK_IN_BODY, config="dependencies: [apache-airflow-providers-postgres]"),
    ],
    invalid=[_OPERATOR, _HOOK_IN_BODY, _DECORATOR],
    check_file=check_file,
)
