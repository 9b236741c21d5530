from leoflow_compiler.check.rule import Rule

RULE = Rule(
    id="invalid-wiring",
    severity="error",
    explanation="""
        An edge can't be drawn as written: a list is wired to a list, an end is no task, or the ends lie in
        different DAGs. Between lists, use `cross_downstream` or `chain`.

        Unpacking a task's result, looping over it or computing with it is reported here too, since the
        result doesn't exist until the task has run. Return a dict with `multiple_outputs=True`, or use
        `expand`.
    """,
    valid=[
        """
            from airflow.providers.standard.operators.empty import EmptyOperator
            from airflow.sdk import DAG

            with DAG("orders"):
                loads = [EmptyOperator(task_id="load_eu"), EmptyOperator(task_id="load_us")]
                checks = [EmptyOperator(task_id="count"), EmptyOperator(task_id="compare")]
                for load in loads:
                    load >> checks
        """,
    ],
    invalid=[
        """
            from airflow.providers.standard.operators.empty import EmptyOperator
            from airflow.sdk import DAG

            with DAG("orders"):
                loads = [EmptyOperator(task_id="load_eu"), EmptyOperator(task_id="load_us")]
                checks = [EmptyOperator(task_id="count"), EmptyOperator(task_id="compare")]
                loads >> checks
        """,
        """
            from airflow.sdk import DAG, task

            with DAG("orders"):
                @task
                def bounds():
                    return 1, 9

                low, high = bounds()
        """,
    ],
)
