from leoflow_compiler.analysis.leftovers import dropped_members
from leoflow_compiler.check.per_place import leftovers_as
from leoflow_compiler.check.rule import Rule
from leoflow_compiler.check.task_snippets import command_running, on_airflow_2, task_running

_DATE = task_running('print(context["dag_run"].execution_date)')
_OPERATOR = """
    from airflow.sdk import DAG, BaseOperator

    class CountOperator(BaseOperator):
        def execute(self, context):
            self.xcom_push(context, key="orders", value=3)

    with DAG("orders"):
        CountOperator(task_id="count")
"""
_HOOK = "from airflow.sdk import BaseHook"

RULE = Rule(
    id="airflow2-attribute",
    severity="warning",
    explanation="""
        A task's code or template uses an attribute or method that Airflow 3 dropped, such as
        `dag_run.execution_date`, `ti.get_dagrun()` or an operator's `self.xcom_push`. The DAG loads, and the
        task fails when it gets there.

        The task instance, the run, the DAG, the operator and connections are followed into callbacks and
        helpers. Code that first tests for the attribute or for Airflow's version isn't reported, and nothing
        is under `airflow_version: 2`.
    """,
    valid=[
        _DATE.replace("execution_date", "logical_date"),
        on_airflow_2(_DATE),
        task_running('if hasattr(ti, "duration"):\n    print(ti.duration)', parameters="ti"),
        task_running('print(getattr(ti, "execution_date", None))', parameters="ti"),
        _OPERATOR.replace("def execute", "def xcom_push(self, *args, **kwargs): ...\n        def execute"),
        command_running("echo {{ dag_run.logical_date }} {{ ti.duration | default(0) }}"),
    ],
    invalid=[
        _DATE,
        _OPERATOR,
        task_running("print(task_instance.task.dag.schedule_interval)", parameters="task_instance"),
        task_running('BaseHook.get_connection("shop").get_password()', _HOOK),
        task_running('BaseHook.get_connections("shop")', _HOOK),
        command_running("echo {{ dag_run.external_trigger }}"),
    ],
    check_file=leftovers_as(
        "airflow2-attribute", lambda built, context: dropped_members(built, context.catalog)
    ),
)
