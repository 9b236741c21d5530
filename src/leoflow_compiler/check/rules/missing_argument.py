from leoflow_compiler.check.rule import Rule

RULE = Rule(
    id="missing-argument",
    severity="error",
    explanation="""
        An operator or task function requires an argument that neither the call nor `default_args` gives.
        Add it to the call.

        It is a warning where the project pins another version of the provider than the catalog's, since
        that version may differ.
    """,
    valid=[
        """
            from airflow.providers.standard.operators.bash import BashOperator
            from airflow.sdk import DAG

            with DAG("orders", default_args={"bash_command": "true"}):
                BashOperator(task_id="load")
        """,
    ],
    invalid=[
        """
            from airflow.providers.standard.operators.bash import BashOperator
            from airflow.sdk import DAG

            with DAG("orders"):
                BashOperator(task_id="load")
        """,
    ],
)
