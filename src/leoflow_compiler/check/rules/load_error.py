from leoflow_compiler.check.rule import Rule

RULE = Rule(
    id="load-error",
    severity="error",
    explanation="""
        The file's top level raised an exception, exited or waited for input, so Airflow would list it under
        import errors. Fix the line that the message points at. Code meant for a direct run belongs under
        `if __name__ == "__main__":`.
    """,
    valid=[
        """
            from airflow.providers.standard.operators.empty import EmptyOperator
            from airflow.sdk import DAG

            if __name__ == "__main__":
                raise SystemExit(1)

            with DAG("orders"):
                EmptyOperator(task_id="start")
        """,
    ],
    invalid=[
        """
            from airflow.providers.standard.operators.empty import EmptyOperator
            from airflow.sdk import DAG

            with DAG("orders"):
                EmptyOperator(task_id={"eu": "load_eu"}["us"])
        """,
        """
            from airflow.providers.standard.operators.empty import EmptyOperator
            from airflow.sdk import DAG

            raise SystemExit(1)

            with DAG("orders"):
                EmptyOperator(task_id="start")
        """,
    ],
)
