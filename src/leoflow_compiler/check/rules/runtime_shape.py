from leoflow_compiler.check.rule import Rule, Snippet

_SOURCE = """
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.sdk import DAG, Variable

    with DAG("orders"):
        for region in Variable.get("regions").split(","):
            EmptyOperator(task_id=f"load_{region}")
"""

RULE = Rule(
    id="runtime-shape",
    severity="error",
    explanation="""
        The DAG's shape (an id, a loop, a condition, the schedule, or a task field such as `retries`) needs
        a value that is known only at run time. A guess could give another graph than Airflow's.

        Pin the environment variable, the Variable, the call's result or the clock under `compile:` in
        leoflow.yaml; the help shows the line. Or keep the value in the project, or compute it in a task and
        `expand` over it.
    """,
    valid=[
        Snippet(_SOURCE, config='compile: {variables: {regions: "eu,us"}}'),
    ],
    invalid=[
        _SOURCE,
    ],
)
