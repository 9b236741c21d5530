def test_the_feed_that_never_comes_is_skipped_and_the_join_runs(example, run, leoflow):
    example("optional_feeds")
    tasks = run().json["tasks"]

    states = {task_id: task["state"] for task_id, task in tasks.items()}
    assert states == {"weather": "success", "traffic": "skipped", "join": "success"}
    assert tasks["join"]["xcom"] == {"return_value": "report for 2025-03-01"}
    log = leoflow("logs").stdout
    assert "traffic" in log and "Paging on-call" not in log


def test_without_soft_fail_the_callback_sees_the_timeout(example, run, leoflow):
    dag = example("optional_feeds") / "dag.py"
    dag.write_text(dag.read_text().replace("soft_fail=True", "soft_fail=False"))
    tasks = run(status=1).json["tasks"]

    assert (tasks["traffic"]["state"], tasks["join"]["state"]) == ("failed", "upstream_failed")
    assert "Paging on-call about traffic: AirflowSensorTimeout" in leoflow("logs").stdout
