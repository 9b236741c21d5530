"""Source text for tests whose subject isn't the DAG."""


def dag_source(dag_id, arguments="", top=""):
    """One DAG, made on line 4, with one task `load` that takes `arguments`. `top` is line 3."""
    return (
        "from airflow.providers.standard.operators.empty import EmptyOperator\n"
        "from airflow.sdk import DAG\n"
        f"{top}\n"
        f"with DAG({dag_id!r}):\n"
        f"    EmptyOperator(task_id='load', {arguments})\n"
    )
