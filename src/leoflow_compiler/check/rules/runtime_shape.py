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

        Pin an environment variable or a Variable under `compile:` in leoflow.yaml; the help shows the line.
        The clock, randomness and the network can't be pinned: keep the value in the project, or compute it
        in a task and `expand` over it.
    """,
    valid=[
        Snippet(_SOURCE, config='compile: {variables: {regions: "eu,us"}}'),
    ],
    invalid=[
        _SOURCE,
    ],
)
