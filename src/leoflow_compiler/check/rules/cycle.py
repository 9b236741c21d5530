from leoflow_compiler.check.rule import Rule

RULE = Rule(
    id="cycle",
    severity="error",
    explanation="""
        The edges lead from a task back to itself, so no task on that path could start. The message lists
        the path. Remove or reverse one edge; to repeat a step, use `retries` or a second task.
    """,
    valid=[
        """
            from airflow.providers.standard.operators.empty import EmptyOperator
            from airflow.sdk import DAG

            with DAG("orders"):
                load, check = EmptyOperator(task_id="load"), EmptyOperator(task_id="check")
                load >> check
        """,
    ],
    invalid=[
        """
            from airflow.providers.standard.operators.empty import EmptyOperator
            from airflow.sdk import DAG

            with DAG("orders"):
                load, check = EmptyOperator(task_id="load"), EmptyOperator(task_id="check")
                load >> check >> load
        """,
    ],
)
