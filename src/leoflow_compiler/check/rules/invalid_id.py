from leoflow_compiler.check.rule import Rule

RULE = Rule(
    id="invalid-id",
    severity="error",
    explanation="""
        The id of a DAG or task must be text of at most 250 letters, digits, dashes, dots and underscores; a
        group's id takes at most 200, and no dots. A task's id can't be changed once the task is built. For
        a free-form name in Airflow's UI, use `task_display_name` or `dag_display_name`.
    """,
    valid=[
        """
            from airflow.providers.standard.operators.empty import EmptyOperator
            from airflow.sdk import DAG

            with DAG("orders"):
                EmptyOperator(task_id="load_orders", task_display_name="Load orders")
        """,
    ],
    invalid=[
        """
            from airflow.providers.standard.operators.empty import EmptyOperator
            from airflow.sdk import DAG

            with DAG("orders"):
                EmptyOperator(task_id="load orders")
        """,
    ],
)
