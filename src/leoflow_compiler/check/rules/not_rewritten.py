from leoflow_compiler.check.rule import Rule

RULE = Rule(
    id="not-rewritten",
    severity="warning",
    explanation="""
        `leoflow fix` left an Airflow 2 spelling as it is, because it can't prove a rewrite safe. The help
        line gives the reason. Rewrite it by hand.
    """,
)
