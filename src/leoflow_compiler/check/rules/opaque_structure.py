from leoflow_compiler.check.rule import Rule, Snippet

RULE = Rule(
    id="opaque-structure",
    severity="error",
    explanation="""
        Code from a package that isn't imported when compiling may build DAGs, tasks or edges: it is a known
        DAG generator, is handed a DAG, a task or `globals()`, or its result is wired with `>>`. Going on
        could lose part of the graph without a word. Build that part with operators, or bring the code into
        the project, for instance with `import_roots:` in leoflow.yaml.
    """,
    valid=[
        Snippet(
            """
                from airflow.providers.standard.operators.empty import EmptyOperator
                from airflow.sdk import DAG
                from acme import LoadOperator

                with DAG("orders"):
                    EmptyOperator(task_id="start") >> LoadOperator(task_id="load")
            """,
            config="dependencies: [acme]",
        ),
    ],
    invalid=[
        Snippet(
            """
                from airflow.providers.standard.operators.empty import EmptyOperator
                from airflow.sdk import DAG
                from acme import build_loads

                with DAG("orders"):
                    EmptyOperator(task_id="start") >> build_loads("eu")
            """,
            config="dependencies: [acme]",
        ),
    ],
)
