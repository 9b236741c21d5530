from leoflow_compiler.check.rule import Rule, Snippet

_SOURCE = """
    import os

    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.sdk import DAG

    with DAG("orders"):
        EmptyOperator(task_id="start")
        if os.getenv("STAGE") == "prod":
            EmptyOperator(task_id="publish")
"""

RULE = Rule(
    id="assumed-unset",
    severity="warning",
    explanation="""
        The DAG's shape depends on an environment variable, Variable, setting or connection that has no pin,
        so it was compiled as if that were not set. Where it is set, Airflow may build another graph. The
        artifact records this under `assumes`. To compile for a given value, pin it under `compile:` in
        leoflow.yaml.
    """,
    valid=[
        Snippet(_SOURCE, config="compile: {env: {STAGE: prod}}"),
    ],
    invalid=[
        _SOURCE,
    ],
)
