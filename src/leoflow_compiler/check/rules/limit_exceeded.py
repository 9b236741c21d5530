from leoflow_compiler.check.rule import Rule

RULE = Rule(
    id="limit-exceeded",
    severity="error",
    explanation="""
        Loading the file takes too much time or memory, recurses too deeply or builds more than 100,000
        tasks, or a source file is larger than 10 MB. Airflow loads a DAG file over and over, so move heavy
        work into a task, and use `expand` in place of a very long loop.
    """,
    valid=[
        """
            from airflow.providers.standard.operators.empty import EmptyOperator
            from airflow.sdk import DAG

            with DAG("orders"):
                for part in range(10):
                    EmptyOperator(task_id=f"part_{part}")
        """,
    ],
    invalid=[
        """
            from airflow.providers.standard.operators.empty import EmptyOperator
            from airflow.sdk import DAG

            with DAG("orders"):
                def name(part):
                    return name(part + 1)

                EmptyOperator(task_id=name(0))
        """,
    ],
)
