"""Real Airflow, taught the old spellings, builds the DAG that the compiler did."""


def test_star_imports_and_old_default_args_run(project, leoflow, airflow_python, airflow_env):
    source = """
        from airflow import DAG
        from airflow.operators.bash_operator import *
        from airflow.operators.dummy import *
        with DAG("d", schedule_interval=None, default_args={"task_concurrency": 2}):
            DummyOperator(task_id="a") >> BashOperator(task_id="b", bash_command="touch $MARK")
    """
    root = project({"dag.py": source, "leoflow.yaml": "airflow_version: 2"})
    env = {**airflow_env, "MARK": str(root / "ran")}
    finished = leoflow("run", "dag.py", "--python", airflow_python, "--no-native", env=env)
    assert finished.status == 0, finished
    assert (root / "ran").exists()
