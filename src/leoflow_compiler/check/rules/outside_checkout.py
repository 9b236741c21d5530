from leoflow_compiler.check.rule import Rule

RULE = Rule(
    id="outside-checkout",
    severity="error",
    explanation="""
        A DAG file, or something that it reads, is a link that leads out of the checkout. The sandbox keeps
        it closed, since the link may have come with a pull request. If you trust it, pass `--allow-path`, or
        list its target in the environment variable `LEOFLOW_ALLOW_PATHS`.
    """,
)
