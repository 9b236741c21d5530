from __future__ import annotations

from collections.abc import Iterator

from leoflow_compiler.check.rule import Rule
from leoflow_compiler.core.diagnostics import Diagnostic, Note
from leoflow_compiler.loading.outcome import Evaluation
from leoflow_compiler.project.context import Context

_ORDERS = {
    "a set": ("process", "wrap the set in `sorted(...)`, or use a list"),
    "a folder": ("disk", "wrap the listing in `sorted(...)`"),
    "threads": ("load", "go over the futures in the order in which they were submitted"),
}


def check_file(evaluation: Evaluation, context: Context) -> Iterator[Diagnostic]:
    for span in dict.fromkeys(span for built in evaluation.dags for span in built.moving_start_dates):
        help = "use a fixed date, such as `datetime(2025, 1, 1)`; with `catchup=False`, it may lie far back"
        yield RULE.at(span, "the start date moves with the clock", help)
    if evaluation.order_dependent:
        (first, what), *others = evaluation.order_dependent
        between, help = _ORDERS[what]
        yield RULE.at(
            first,
            f"the DAG depends on the order of {what}, which differs from one {between} to the next",
            help,
            notes=[Note("or on the order of this one", span) for span, _ in others],
        )


_DATED = """
    from datetime import datetime

    from airflow.sdk import DAG

    dag = DAG("orders", schedule="@daily", start_date=datetime.now())
"""
_CHAINED = """
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.sdk import DAG, chain

    with DAG("orders"):
        chain(*[EmptyOperator(task_id=name) for name in {"eu", "us"}])
"""
_SUBCLASSED = """
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    class Script(BashOperator):
        template_fields = tuple(set(BashOperator.template_fields) - {"cwd"})

    with DAG("orders"):
        Script(task_id="load", bash_command="load")
"""

RULE = Rule(
    id="unstable-dag",
    severity="warning",
    explanation="""
        Airflow builds another DAG each time that it loads the file, which it does all day and in several
        processes.

        - A start date from the clock, such as `datetime.now()` or `days_ago(1)`, keeps moving, so a run that
          was due may never start. Use a fixed date.
        - A set's order differs between processes, and that of a folder's listing between disks. If ids, edges
          or arguments follow from it, the scheduler and a worker can disagree. Use `sorted(...)`.
    """,
    valid=[
        _DATED.replace("datetime.now()", "datetime(2025, 1, 1)"),
        _CHAINED.replace('{"eu", "us"}', 'sorted({"eu", "us"})'),
        _CHAINED.replace("chain(*", "list("),
        _SUBCLASSED,
    ],
    invalid=[
        _DATED,
        _DATED.replace("start_date=datetime.now()", 'default_args={"start_date": datetime.today()}'),
        _CHAINED,
    ],
    check_file=check_file,
)
