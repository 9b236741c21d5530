from leoflow_compiler.analysis.database_use import database_uses
from leoflow_compiler.check.per_place import leftovers_as
from leoflow_compiler.check.rule import Rule
from leoflow_compiler.check.task_snippets import on_airflow_2, task_running

_FIND = task_running('return len(DagRun.find(dag_id="orders"))', "from airflow.models import DagRun")
_HELPER = """
from airflow.utils.session import provide_session

@provide_session
def clean(session=None):
    session.execute("delete from xcom")
"""

RULE = Rule(
    id="database-in-task",
    severity="warning",
    explanation="""
        A task or callback goes to Airflow's metadata database, through a session or a model such as `DagRun`.
        Airflow 3 blocks that on workers. `dag.test()` doesn't, so the task passes its tests and fails in
        production.

        Ask the task instance (`ti.get_dr_count`, `ti.get_task_states`, `ti.get_previous_dagrun`) or Airflow's
        REST API. Nothing is reported under `airflow_version: 2`.
    """,
    valid=[
        task_running('return ti.get_dr_count(dag_id="orders")', parameters="ti"),
        on_airflow_2(_FIND),
        task_running('Variable.get("shop")', "from airflow.models import Variable"),
        task_running("print(ti.task_id)", "from airflow.models import TaskInstance", "ti: TaskInstance"),
    ],
    invalid=[
        _FIND,
        task_running("clean()", _HELPER),
        task_running("from airflow import settings\nsettings.Session().commit()"),
        task_running("with create_session():\n    ...", "from airflow.utils.session import create_session"),
        task_running('trigger_dag("refunds")', "from airflow.api.common.trigger_dag import trigger_dag"),
    ],
    check_file=leftovers_as("database-in-task", lambda built, context: database_uses(built, context.catalog)),
)
