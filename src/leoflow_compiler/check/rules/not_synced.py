from __future__ import annotations

from collections.abc import Iterator

from leoflow_compiler.check.rule import Rule, Snippet
from leoflow_compiler.core.diagnostics import Diagnostic, Span
from leoflow_compiler.loading.outcome import Evaluation
from leoflow_compiler.loading.used_packages import providers_used
from leoflow_compiler.project.context import Context
from leoflow_compiler.project.dependencies.synced import SYNC_HELP


def check_file(evaluation: Evaluation, context: Context) -> Iterator[Diagnostic]:
    config, declared, catalog = context.config, context.declared, context.catalog
    # The control plane's CLI fills in a version whether or not the project states one.
    if declared.missing_python and not config.only_main_dag:
        message = f"the project needs Python {declared.missing_python}, and was loaded under another version"
        yield RULE.at(_place("python_version", context), message, SYNC_HELP)
    # `catalog build` reports on a project's own catalog.
    if catalog.project_folder:
        return
    used = {*providers_used(evaluation, catalog)}
    used.update(task.provider or "" for built in evaluation.dags for task in built.dag.tasks)
    for pin in declared.pins:
        held = catalog.packages.get(pin.name)
        if pin.name in used and held and not pin.specifier.contains(held.version, prereleases=True):
            message = "the project pins other versions of its providers than the catalog holds"
            yield RULE.at(_place("dependencies", context), message, SYNC_HELP)
            return


def _place(key: str, context: Context) -> Span:
    """The same for all of a project's files, so that it is reported once."""
    config = context.config
    for each in (key, "requirements"):
        if each in config.spans:
            return config.span_of(each)
    return Span(config.file or context.file)


_SOURCE = """
    from airflow.providers.http.operators.http import HttpOperator
    from airflow.sdk import DAG

    with DAG("orders"):
        HttpOperator(task_id="fetch", endpoint="orders")
"""

RULE = Rule(
    id="not-synced",
    severity="warning",
    explanation="""
        The project pins a Python or a provider version that leoflow doesn't have yet, so the file was judged
        by another, and its artifact may differ from what Airflow builds. Run `leoflow sync`.
    """,
    valid=[Snippet(_SOURCE, "dependencies: [apache-airflow-providers-http]")],
    invalid=[Snippet(_SOURCE, "dependencies: [apache-airflow-providers-http==5.3.4]")],
    check_file=check_file,
)
