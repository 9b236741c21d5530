from leoflow_compiler.check.rule import Rule, Snippet


def _nested(statement: str) -> Snippet:
    source = f"""
        from airflow.sdk import DAG
        {statement}

        dag = DAG(NAME)
    """
    return Snippet("", files={"dags/sales/orders.py": source, "dags/sales/names.py": 'NAME = "orders"'})


RULE = Rule(
    id="unsearched-import",
    severity="warning",
    explanation="""
        A DAG file in a subfolder of `dags` imports a module that lies only beside it. Airflow searches
        `dags` itself and not its subfolders, so the import fails there unless the deployment adds the
        folder. Import the module by its path from `dags`, or list the folder under `import_roots:` in
        leoflow.yaml.
    """,
    valid=[_nested("from sales.names import NAME")],
    invalid=[_nested("from names import NAME")],
)
