from leoflow_compiler.check.rule import Rule

RULE = Rule(
    id="duplicate-task-id",
    severity="error",
    explanation="""
        Two tasks or groups of a DAG have the same id. The message shows both places. Only `@task` and
        `@task_group` number their repeats; an operator built in a loop needs the loop's variable in its id.
    """,
    valid=[
        """
            from airflow.providers.standard.operators.empty import EmptyOperator
            from airflow.sdk import DAG

            with DAG("orders"):
                for region in ["eu", "us"]:
                    EmptyOperator(task_id=f"load_{region}")
        """,
    ],
    invalid=[
        """
            from airflow.providers.standard.operators.empty import EmptyOperator
            from airflow.sdk import DAG

            with DAG("orders"):
                for region in ["eu", "us"]:
                    EmptyOperator(task_id="load")
        """,
    ],
)
