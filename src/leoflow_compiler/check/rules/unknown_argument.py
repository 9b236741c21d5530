from leoflow_compiler.check.rule import Rule

RULE = Rule(
    id="unknown-argument",
    severity="error",
    explanation="""
        The DAG, operator or task function takes no argument of this name. The help suggests a close one.
        Keys of `default_args` aren't checked, since each operator takes only those that it knows.

        It is a warning where the project pins another version of the provider than the catalog's, since
        that version may differ.
    """,
    valid=[
        """
            from airflow.providers.standard.operators.bash import BashOperator
            from airflow.sdk import DAG

            with DAG("orders"):
                BashOperator(task_id="load", bash_command="true", retries=2)
        """,
    ],
    invalid=[
        """
            from airflow.providers.standard.operators.bash import BashOperator
            from airflow.sdk import DAG

            with DAG("orders"):
                BashOperator(task_id="load", bash_command="true", retrys=2)
        """,
    ],
)
