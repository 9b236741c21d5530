from leoflow_compiler.check.rule import Rule, Snippet

_SOURCE = """
    from airflow.sdk import DAG

    dag = DAG("orders")
"""

RULE = Rule(
    id="invalid-config",
    severity="error",
    explanation="""
        leoflow.yaml, a requirements file that it names, or an .airflowignore has a mistake. Nothing is
        compiled, and the exit status is 2.
    """,
    valid=[Snippet(_SOURCE, config="connectors: [postgres]")],
    invalid=[
        Snippet(_SOURCE, config="conectors: [postgres]"),
        Snippet(_SOURCE, config="connectors: [postgress]"),
        Snippet(_SOURCE, config="dependencies: [pandas=2]"),
    ],
)
