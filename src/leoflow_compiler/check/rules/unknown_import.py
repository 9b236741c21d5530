from leoflow_compiler.check.rule import Rule

RULE = Rule(
    id="unknown-import",
    severity="error",
    explanation="""
        The catalog has no such module or name in Airflow or the provider, so the import would fail. The
        help suggests close names.

        It is a warning where the project pins another version of the provider than the catalog's, since
        that version may differ. It is also a warning inside a task's body, where the file still loads and
        only that task fails.
    """,
    valid=[
        """
            from airflow.sdk import DAG, TaskGroup

            dag = DAG("orders")
        """,
    ],
    invalid=[
        """
            from airflow.sdk import DAG, TaskGroups

            dag = DAG("orders")
        """,
    ],
)
