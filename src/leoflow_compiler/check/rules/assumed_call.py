from leoflow_compiler.check.rule import Rule, Snippet

_SOURCE = """
    import acme
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    try:
        acme.connect()
        site = "cloud"
    except ConnectionError:
        site = "local"

    with DAG("orders"):
        BashOperator(task_id=TASK_ID, bash_command=f"load {site}")
"""

RULE = Rule(
    id="assumed-call",
    severity="warning",
    explanation="""
        The DAG's shape depends on a call that isn't made when compiling, such as one into a package that
        isn't imported. The artifact records the call under `assumes`, and its tasks run from their source.

        - The call, or the import of a name, stands in a `try`, and the DAGs have another shape if it raises.
          They were compiled as if it does not. An argument that differs needs no warning: it becomes a
          run-time value.
        - The call stands inside a DAG, nothing there uses its result, and its package may know Airflow. The
          DAG was compiled as if it adds no tasks.
    """,
    valid=[Snippet(_SOURCE.replace("TASK_ID", '"load"'), config="dependencies: [acme]")],
    invalid=[Snippet(_SOURCE.replace("TASK_ID", 'f"load_{site}"'), config="dependencies: [acme]")],
)
