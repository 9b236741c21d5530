from _snippets import one_task

from leoflow_compiler.rules import Rule

BANNED = "airflow.providers.standard.operators.bash.BashOperator"


def check(built, context):
    for task_id, origin in built.tasks.items():
        # The lineage also catches a subclass.
        if BANNED in origin.lineage:
            yield RULE.at(origin.span, f"`{task_id}` is a BashOperator", "run the command in a container")


RULE = Rule(
    id="no-bash",
    severity="error",
    explanation="A task is a BashOperator, whose command runs with the worker's credentials.",
    valid=[one_task()],
    invalid=[
        """
        from airflow.providers.standard.operators.bash import BashOperator
        from airflow.sdk import DAG

        with DAG("orders"):
            BashOperator(task_id="load", bash_command="true")
        """,
        """
        from airflow.providers.standard.operators.bash import BashOperator
        from airflow.sdk import DAG

        class Shell(BashOperator):
            pass

        with DAG("orders"):
            Shell(task_id="load", bash_command="true")
        """,
    ],
    check_dag=check,
)
