from leoflow_compiler.check.rule import Rule, Snippet

RULE = Rule(
    id="assumed-name",
    severity="warning",
    explanation="""
        `@task` takes its id from the function's name, and this function lies under a decorator that isn't
        imported when compiling. The decorator is assumed to keep the name, as `functools.wraps` does. Give
        `task_id=` to be sure.
    """,
    valid=[
        Snippet(
            """
                from airflow.sdk import DAG, task
                from acme import traced

                with DAG("orders"):
                    @task(task_id="load")
                    @traced
                    def load():
                        pass

                    load()
            """,
            config="dependencies: [acme]",
        ),
    ],
    invalid=[
        Snippet(
            """
                from airflow.sdk import DAG, task
                from acme import traced

                with DAG("orders"):
                    @task
                    @traced
                    def load():
                        pass

                    load()
            """,
            config="dependencies: [acme]",
        ),
    ],
)
