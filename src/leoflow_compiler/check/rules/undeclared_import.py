from leoflow_compiler.check.rule import Rule, Snippet

_SOURCE = """
    import pandas
    from airflow.sdk import DAG

    dag = DAG("orders")
"""

RULE = Rule(
    id="undeclared-import",
    severity="warning",
    ignorable=True,
    explanation="""
        The module is not in the standard library, the project or its package files. It may be a
        misspelt helper, or a package that tasks would lack. Add the package to `dependencies:` in
        leoflow.yaml, or the helper's folder to `import_roots:`. List a module that the deployment
        supplies under `provided:`.

        It is an error if leoflow.yaml has `dependencies:`, `requirements:` or `provided:`, the import runs
        unguarded as the file loads, and neither Airflow nor a declared package brings the module along.

        Under `except ImportError`, such an import is taken to fail, and the artifact records that under
        `assumes`.
    """,
    valid=[
        Snippet(_SOURCE, config="dependencies: [pandas]"),
        Snippet(_SOURCE, config="provided: [pandas]"),
    ],
    invalid=[
        _SOURCE,
    ],
)
