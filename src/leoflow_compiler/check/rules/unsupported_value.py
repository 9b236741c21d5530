from leoflow_compiler.check.rule import Rule

RULE = Rule(
    id="unsupported-value",
    severity="error",
    explanation="""
        Airflow would accept this argument, but dag.json can't hold it faithfully: it contains itself, is
        nested more than 50 levels deep, or names a template file that isn't UTF-8. The same goes for an
        argument that an operator's own code turns into a task field such as `retries`. Build the value
        inside a task, or set the field directly.
    """,
    valid=[
        """
            from airflow.providers.standard.operators.bash import BashOperator
            from airflow.sdk import DAG

            with DAG("orders"):
                env = {"REGION": "eu"}
                BashOperator(task_id="load", bash_command="env", env=env)
        """,
    ],
    invalid=[
        """
            from airflow.providers.standard.operators.bash import BashOperator
            from airflow.sdk import DAG

            with DAG("orders"):
                env = {"REGION": "eu"}
                env["ALL"] = env
                BashOperator(task_id="load", bash_command="env", env=env)
        """,
    ],
)
