import pytest


@pytest.fixture(scope="session")
def dag():
    """The source of a DAG with one task."""

    def source(dag_id="d", before="", arguments=""):
        return (
            "from airflow.providers.standard.operators.bash import BashOperator\n"
            "from airflow.sdk import DAG\n"
            f"{before}\n"
            f"with DAG({dag_id!r}):\n"
            f"    BashOperator(task_id='a', bash_command='echo hi', {arguments})\n"
        )

    return source
