from leoflow_compiler.check.rule import Rule, Snippet

_SOURCE = """
    import pandas
    from airflow.sdk import DAG

    dag = DAG("orders")
"""

RULE = Rule(
    id="undeclared-import",
    severity="warning",
    explanation="""
        The module is not in the standard library, the project or a declared dependency. It may be a
        misspelt helper, or a package that tasks would lack. Add the package to `dependencies:` in
        leoflow.yaml, or the helper's folder to `import_roots:`.

        Under `except ImportError`, such an import is taken to fail, and the artifact records that under
        `assumes`.
    """,
    valid=[
        Snippet(_SOURCE, config="dependencies: [pandas]"),
    ],
    invalid=[
        _SOURCE,
    ],
)
