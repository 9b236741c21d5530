from leoflow_compiler.check.rule import Rule

RULE = Rule(
    id="internal-error",
    severity="error",
    explanation="""
        leoflow failed on a file through a bug of its own. The other files still compile, and the exit
        status is 3. Please report it, with the message and the file.
    """,
)
