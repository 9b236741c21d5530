from leoflow_compiler.check.rule import Rule

RULE = Rule(
    id="no-dag",
    severity="error",
    explanation="""
        The one file that `compile` was given defines no DAG. A function under `@dag` must be called, and
        a DAG must be made in a `with DAG(...)` block or be assigned to a name at top level.

        Among several files, and for `check`, such a file is only counted, since it may be a helper.
    """,
)
