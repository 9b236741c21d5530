from leoflow_compiler.check.rule import Rule

RULE = Rule(
    id="unknown-operator",
    severity="error",
    explanation="""
        The catalog has no such operator, sensor or `@task` variant in Airflow or the provider. The help
        suggests close names.

        It is a warning where the project pins another version of the provider than the catalog's, since
        that version may differ.
    """,
    valid=[
        """
            from airflow.providers.standard.operators.bash import BashOperator
            from airflow.sdk import DAG

            with DAG("orders"):
                BashOperator(task_id="load", bash_command="true")
        """,
    ],
    invalid=[
        """
            from airflow.providers.standard.operators.bash import BachOperator
            from airflow.sdk import DAG

            with DAG("orders"):
                BachOperator(task_id="load", bash_command="true")
        """,
    ],
)
