from leoflow_compiler.check.rule import Rule

RULE = Rule(
    id="worker-died",
    severity="error",
    explanation="""
        The process that was compiling a file ended without an answer, as when the system runs short of
        memory. The other files are compiled by a new process.
    """,
)
