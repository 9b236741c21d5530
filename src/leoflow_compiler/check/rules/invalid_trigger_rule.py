from leoflow_compiler.check.rule import Rule

RULE = Rule(
    id="invalid-trigger-rule",
    severity="error",
    explanation="""
        `trigger_rule` names no rule of Airflow, or the task directly follows a setup task, where only
        `all_success` is allowed. Correct the name, or put an ordinary task after the setup.
    """,
    valid=[
        """
            from airflow.providers.standard.operators.empty import EmptyOperator
            from airflow.sdk import DAG

            with DAG("orders"):
                EmptyOperator(task_id="report", trigger_rule="all_done")
        """,
    ],
    invalid=[
        """
            from airflow.providers.standard.operators.empty import EmptyOperator
            from airflow.sdk import DAG

            with DAG("orders"):
                EmptyOperator(task_id="report", trigger_rule="all_finished")
        """,
    ],
)
