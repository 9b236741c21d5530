"""What parity/mapping.py can't show, since `airflow dags test` runs one task at a time."""

SOURCE = """
    import time
    from pathlib import Path
    from airflow.sdk import DAG, task

    @task(max_active_tis_per_dag=1, map_index_template="{{ task.op_kwargs.name }}")
    def alone(name):
        Path("busy").touch(exist_ok=False)
        print("working on", name)
        time.sleep(0.2)
        Path("busy").unlink()
        return name.upper()

    with DAG("mapped"):
        alone.expand(name=["a", "b", "c"])
"""


def test_instances_keep_their_limit_and_are_each_shown(project, leoflow, run):
    project({"dag.py": SOURCE})
    assert "unsupported-feature" in run("dag.py").stderr
    task = run("dag.py", "--feature", "dynamic-mapping").json["tasks"]["alone"]
    assert (task["state"], task["xcom"]) == ("success", {"return_value": ["A", "B", "C"]})
    assert [(one["map_index"], one["label"]) for one in task["instances"]] == [(0, "a"), (1, "b"), (2, "c")]
    logs = leoflow("logs", "--map-index", "1").stdout
    assert ("--- alone[1], try 1" in logs, "working on b" in logs, "working on a" in logs) == (
        True,
        True,
        False,
    )


def test_a_task_run_alone_names_the_result_that_it_lacks(project, run):
    project({"dag.py": SOURCE.replace('["a", "b", "c"]', 'task(lambda: ["a"], task_id="names")()')})
    finished = run("dag.py", "--feature", "dynamic-mapping", "--task", "alone", format="text")
    assert finished.status == 1
    assert "alone can't start: it is mapped over what `names` returned" in finished.stdout
