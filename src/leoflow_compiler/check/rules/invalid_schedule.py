from leoflow_compiler.check.rule import Rule

RULE = Rule(
    id="invalid-schedule",
    severity="error",
    explanation="""
        `schedule` is none of the things that Airflow can schedule by: a cron expression or preset, a
        duration, a timetable, assets or None. A time zone that can't be used is reported here too.
    """,
    valid=[
        """
            from airflow.providers.standard.operators.empty import EmptyOperator
            from airflow.sdk import DAG

            with DAG("orders", schedule="0 6 * * *"):
                EmptyOperator(task_id="start")
        """,
    ],
    invalid=[
        """
            from airflow.providers.standard.operators.empty import EmptyOperator
            from airflow.sdk import DAG

            with DAG("orders", schedule="0 25 * * *"):
                EmptyOperator(task_id="start")
        """,
        """
            from airflow.providers.standard.operators.empty import EmptyOperator
            from airflow.sdk import DAG

            with DAG("orders", schedule=["s3://lake/orders"]):
                EmptyOperator(task_id="start")
        """,
    ],
)
