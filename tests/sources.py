"""Source text for tests whose subject isn't the DAG."""

import textwrap


def write_files(root, files):
    """Writes files by their paths under `root`, and returns that. Text loses its common indentation."""
    for name, content in files.items():
        if isinstance(content, str):
            content = textwrap.dedent(content).lstrip("\n").encode()
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return root


def dag_source(dag_id, arguments="", top=""):
    """One DAG, made on line 4, with one task `load` that takes `arguments`. `top` is line 3."""
    return (
        "from airflow.providers.standard.operators.empty import EmptyOperator\n"
        "from airflow.sdk import DAG\n"
        f"{top}\n"
        f"with DAG({dag_id!r}):\n"
        f"    EmptyOperator(task_id='load', {arguments})\n"
    )
