from leoflow_compiler.check.rule import Rule, Snippet

RULE = Rule(
    id="invalid-mapping",
    severity="error",
    explanation="""
        `partial`, `expand` or `expand_kwargs` is used in a way that Airflow refuses. Each mapped argument
        takes a list, a dict or a task's whole result, and can't also be given to `partial`. Mapping can't
        be nested: map the group or a task inside it, not both.
    """,
    valid=[
        Snippet(
            """
                from airflow.providers.standard.operators.bash import BashOperator
                from airflow.sdk import DAG

                with DAG("orders"):
                    BashOperator.partial(task_id="load").expand(bash_command=["echo eu", "echo us"])
            """,
            config="features: [dynamic-mapping]",
        ),
    ],
    invalid=[
        Snippet(
            """
                from airflow.providers.standard.operators.bash import BashOperator
                from airflow.sdk import DAG

                with DAG("orders"):
                    BashOperator.partial(task_id="load").expand(bash_command="echo eu")
            """,
            config="features: [dynamic-mapping]",
        ),
    ],
)
