from leoflow_compiler.check.rule import Rule

RULE = Rule(
    id="rule-failed",
    severity="error",
    explanation="""
        One of the project's own rules, under `rules:` in leoflow.yaml, can't be loaded, raised an exception
        or didn't finish. The other rules still ran. Fix it, or list its id under `ignore:` until then.
    """,
)
