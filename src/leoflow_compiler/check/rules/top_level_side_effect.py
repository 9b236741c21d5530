from leoflow_compiler.check.rule import Rule

RULE = Rule(
    id="top-level-side-effect",
    severity="warning",
    explanation="""
        The file uses the network, starts a process, writes a file or executes a task while it loads.
        Airflow would do that on every load, far more often than the DAG runs. It isn't done when compiling,
        and its result is a run-time value. Move it into a task.
    """,
    valid=[
        """
            import os

            from airflow.sdk import DAG, task

            with DAG("orders"):
                @task
                def prepare():
                    os.makedirs("exports")

                prepare()
        """,
    ],
    invalid=[
        """
            import os

            from airflow.providers.standard.operators.empty import EmptyOperator
            from airflow.sdk import DAG

            os.makedirs("exports")

            with DAG("orders"):
                EmptyOperator(task_id="start")
        """,
    ],
)
