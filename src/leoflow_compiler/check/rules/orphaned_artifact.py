from leoflow_compiler.check.rule import Rule

RULE = Rule(
    id="orphaned-artifact",
    severity="error",
    explanation="""
        `compile --check` found a dag.json whose source file is gone, or no longer defines that DAG.
        `compile --prune` removes such artifacts, and no others. It removes none while a DAG file has errors.
    """,
)
