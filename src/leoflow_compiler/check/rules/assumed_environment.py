from leoflow_compiler.check.rule import Rule, Snippet

_ASSET = """
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.sdk import DAG, Asset

    with DAG("orders"):
        EmptyOperator(task_id="load", outlets=[Asset("postgres://db/shop/public/orders")])
"""
_STACK = """
    import inspect

    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.sdk import DAG

    with DAG("orders", description=f"{len(inspect.stack())} frames deep"):
        EmptyOperator(task_id="load")
"""

RULE = Rule(
    id="assumed-environment",
    severity="warning",
    explanation="""
        The result depends on the Airflow that loads the file. A provider's rules for asset URIs, such as
        the default port of `postgres://`, apply only where it is installed, so one that isn't declared is
        assumed to be absent. The call stack holds Airflow's own frames too, so its length, and what a search
        of it finds, may differ. A library that a DAG generator needs finds no variable set while it is
        imported. A plugin whose list of timetables is computed is assumed to register the DAG's.
        `leoflow verify` shows whether Airflow agrees.
    """,
    valid=[Snippet(_ASSET, config="connectors: [postgres]")],
    invalid=[_ASSET, _STACK],
)
