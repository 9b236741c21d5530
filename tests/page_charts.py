"""DAGs for the tests of the page: as models, which need no compile, and as one source file."""

from leoflow_artifact.model import Dag, Schedule, Task
from leoflow_compiler.tools.diff.compare import compare
from leoflow_compiler.tools.diff.profiles import Compared
from leoflow_compiler.tools.diff.sides import Side
from leoflow_compiler.tools.page.diff_page import diff_page
from leoflow_compiler.tools.page.document import render


def task(task_id, *parents, **fields):
    """Its group is what its id has before the last dot."""
    fields = {"group": task_id.rpartition(".")[0] or None, "args": {"bash_command": task_id}, **fields}
    return Task(task_id, "bash", "operators.BashOperator", depends_on=parents, **fields)


def dag(dag_id, tasks, **fields):
    return Dag(dag_id, "dags.py", Schedule("none"), tasks=tuple(tasks), **fields)


def diff_html(old_dags, new_dags):
    old, new = (Side({one.dag_id: one for one in dags}) for dags in (old_dags, new_dags))
    diff = compare(old, new)
    return render(diff_page(diff, [Compared(old, new, diff)]))


_SOURCE = """
    import os
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
    from airflow.sdk import DAG, Asset, task

    with DAG("orders", schedule="0 6 * * *"):
        @task(outlets=[Asset("orders")])
        def load():
            return "<b>ROWS</b>"

        load() >> TriggerDagRunOperator(task_id="start", trigger_dag_id="audit", retries=RETRIES)

    with DAG("revenue", schedule=[Asset("orders")]):
        BashOperator(task_id="report", bash_command="report")
"""


def dags_source(rows="1", retries="0"):
    return _SOURCE.replace("ROWS", rows).replace("RETRIES", retries)
