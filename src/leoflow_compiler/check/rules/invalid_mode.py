from leoflow_compiler.check.rule import Rule

RULE = Rule(
    id="invalid-mode",
    severity="error",
    explanation="""
        A sensor's `mode` must be `poke`, which holds a slot while it waits, or `reschedule`, which frees
        the slot between tries. A few sensors keep state between pokes and allow only `poke`. Deferral is
        not a mode: it is asked for with `deferrable=True`.
    """,
    valid=[
        """
            from airflow.providers.standard.sensors.filesystem import FileSensor
            from airflow.sdk import DAG

            with DAG("orders"):
                FileSensor(task_id="wait", filepath="orders.csv", timeout=600, mode="reschedule")
        """,
    ],
    invalid=[
        """
            from airflow.providers.standard.sensors.filesystem import FileSensor
            from airflow.sdk import DAG

            with DAG("orders"):
                FileSensor(task_id="wait", filepath="orders.csv", timeout=600, mode="deferred")
        """,
    ],
)
