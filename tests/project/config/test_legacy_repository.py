import yaml

from leoflow_compiler.pipeline.run import compile_paths

CLEANUP = """
    from airflow.models import DAG, SlaMiss
    from airflow.operators.python import PythonOperator

    with DAG("cleanup", schedule=None):
        PythonOperator(task_id="purge", python_callable=print, op_args=[SlaMiss.execution_date])
"""


def test_a_dropped_table_needs_airflow_version_2(project):
    [error] = [
        one for one in compile_paths([project({"dag.py": CLEANUP})]).diagnostics if one.severity == "error"
    ]
    assert "`airflow_version: 2`" in error.help
    assert len(compile_paths([project({"leoflow.yaml": "airflow_version: 2"})]).artifacts) == 1


def test_masking_a_fetched_secret_inside_a_dag_adds_no_task(project):
    source = """
        import a_vault
        from airflow.sdk import DAG
        from airflow.sdk.log import mask_secret

        with DAG("report"):
            mask_secret(a_vault.Client().token)
    """
    assert len(compile_paths([project({"dag.py": source})]).artifacts) == 1


def test_init_takes_settings_from_airflow_cfg_but_no_secret(project, leoflow):
    source = """
        from airflow.configuration import conf
        from airflow.sdk import DAG

        DAG("jobs_" + conf.get("team", "ZONE"))
        DAG("more_" + conf.get("team", "password"))
    """
    root = project({"dag.py": source, "airflow-dev.cfg": "[team]\nzone = west\npassword = hunter2"})
    leoflow("init")
    text = (root / "leoflow.yaml").read_text()
    assert yaml.safe_load(text)["compile"] == {"config": {"team.zone": "west"}}
    assert "team.password" in text and "hunter2" not in text
