from leoflow_compiler.check.rule import Rule

RULE = Rule(
    id="stale-artifact",
    severity="error",
    explanation="""
        `compile --check` found a dag.json that is missing, or differs from what the source compiles to.
        Run the same command without `--check`, and commit the result.

        The `leoflow-compile` hook writes the file itself, and reports this until it is staged.
    """,
)
