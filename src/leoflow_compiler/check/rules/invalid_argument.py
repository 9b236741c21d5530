from leoflow_compiler.check.rule import Rule

RULE = Rule(
    id="invalid-argument",
    severity="error",
    explanation="""
        An argument of a DAG, task, group, param or asset has a type or value that Airflow refuses, such as
        a date given as text or an operator's argument given by position. The message names the argument and
        what it takes.
    """,
    valid=[
        """
            from airflow.providers.standard.operators.empty import EmptyOperator
            from airflow.sdk import DAG
            import pendulum

            with DAG("orders", start_date=pendulum.datetime(2025, 1, 1)):
                EmptyOperator(task_id="start")
        """,
    ],
    invalid=[
        """
            from airflow.providers.standard.operators.empty import EmptyOperator
            from airflow.sdk import DAG

            with DAG("orders", start_date="2025-01-01"):
                EmptyOperator(task_id="start")
        """,
        """
            from airflow.providers.standard.operators.empty import EmptyOperator
            from airflow.sdk import DAG

            with DAG("orders"):
                EmptyOperator("start")
        """,
    ],
)
