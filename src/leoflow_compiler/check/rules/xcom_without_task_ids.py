from leoflow_compiler.analysis.untargeted_pulls import untargeted_pulls
from leoflow_compiler.check.per_place import leftovers_as
from leoflow_compiler.check.rule import Rule
from leoflow_compiler.check.task_snippets import command_running, on_airflow_2

_PULL = """
    from airflow.sdk import DAG, task

    @task
    def count(ti):
        ti.xcom_push(key="orders", value=3)

    @task
    def show(ti):
        print(ti.xcom_pull(key="orders"))

    with DAG("orders"):
        count() >> show()
"""
_OWN = """
    from airflow.sdk import DAG, task

    def report(context):
        print(context["ti"].xcom_pull(key="orders"), context["ti"].xcom_pull())

    @task(on_success_callback=report)
    def count(ti):
        ti.xcom_push(key="orders", value=3)

    with DAG("orders"):
        count()
"""

RULE = Rule(
    id="xcom-without-task-ids",
    severity="warning",
    explanation="""
        `xcom_pull` names no task. Airflow 2 then looks in every task of the run. Airflow 3 looks only in the
        task that calls it, gives `None` and carries on.

        Add `task_ids=`. A task or callback that reads back what the same task pushed isn't reported, and
        nothing is under `airflow_version: 2`.
    """,
    valid=[
        _PULL.replace("pull(", 'pull(task_ids="count", '),
        on_airflow_2(_PULL),
        _PULL.replace("print(", 'ti.xcom_push("orders", 4)\n        print('),
        _OWN,
    ],
    invalid=[
        _PULL,
        _PULL.replace('"orders"))', '"orders"))\n        ti.xcom_push("orders", 4)'),
        _PULL.replace('pull(key="orders")', "pull()"),
        command_running("load {{ ti.xcom_pull(key='orders') }}"),
    ],
    check_file=leftovers_as("xcom-without-task-ids", lambda built, context: untargeted_pulls(built)),
)
