from leoflow_compiler.check.rule import Rule, Snippet

RULE = Rule(
    id="syntax-error",
    severity="error",
    explanation="""
        Python can't parse the DAG file or a helper that it imports. The grammar is that of the Python that
        runs leoflow, so newer syntax needs a newer Python.
    """,
    valid=[
        """
            from airflow.providers.standard.operators.empty import EmptyOperator
            from airflow.sdk import DAG

            with DAG("orders"):
                EmptyOperator(task_id="start")
        """,
    ],
    invalid=[
        """
            from airflow.providers.standard.operators.empty import EmptyOperator
            from airflow.sdk import DAG

            with DAG("orders"):
                EmptyOperator(task_id="start"
        """,
        Snippet(
            """
                from airflow.providers.standard.operators.empty import EmptyOperator
                from airflow.sdk import DAG
                import settings

                with DAG("orders"):
                    EmptyOperator(task_id="start")
            """,
            files={"settings.py": "RETRIES = = 2"},
        ),
    ],
)
