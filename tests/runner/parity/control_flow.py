from datetime import timedelta

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.operators.latest_only import LatestOnlyOperator
from airflow.sdk import DAG, TaskGroup, task
from airflow.sdk.exceptions import AirflowFailException
from outcomes import make


def empty(task_id, rule="all_success"):
    return EmptyOperator(task_id=task_id, trigger_rule=rule)


with DAG("branches"):

    @task.branch
    def choose(choice):
        return choice

    left, right = make("left", "fail"), empty("right")
    choose.override(task_id="one")("left") >> [left, right]
    for join in (empty("strict"), empty("lenient", "none_failed_min_one_success")):
        [left, right] >> join

    direct, detour = empty("direct", "none_failed"), empty("detour")
    choose.override(task_id="shortcut")("detour") >> [direct, detour]
    detour >> direct

    choose.override(task_id="nothing")(None) >> empty("unchosen") >> empty("tidy", "all_done")

    with TaskGroup("group") as group:
        empty("first") >> empty("second")
    choose.override(task_id="to_group")("group") >> [group, empty("outside")]

    @task.short_circuit
    def gate(is_open):
        return is_open

    gate.override(task_id="shut")(False) >> empty("near") >> empty("far", "all_done")
    polite = gate.override(task_id="polite", ignore_downstream_trigger_rules=False)(False)
    polite >> empty("near_polite") >> empty("far_polite", "all_done")
    gate.override(task_id="open")(True) >> empty("through")
    LatestOnlyOperator(task_id="latest") >> empty("after_latest")

with DAG("retries", default_args={"retries": 2, "retry_delay": timedelta(0)}):

    @task
    def flaky(needed, ti=None):
        if ti.try_number < needed:
            raise ValueError("not yet")
        return ti.try_number

    @task
    def final():
        raise AirflowFailException("no use in trying again")

    flaky.override(task_id="recovers")(3) >> empty("after_recovery")
    [flaky.override(task_id="gives_up")(4), final()] >> empty("watcher", "one_failed")

with DAG("teardowns"):
    for name, (setup, work, teardown) in {
        "fine": ("ok", "ok", "ok"),
        "work_fails": ("ok", "fail", "ok"),
        "setup_fails": ("fail", "ok", "ok"),
        "setup_skips": ("skip", "ok", "ok"),
    }.items():
        with TaskGroup(name):
            up = make("setup", setup)
            last = up >> make("work", work) >> empty("more", "all_done")
            last >> make("teardown", teardown).as_teardown(setups=up)

for counts in (False, True):
    with DAG(f"failed_teardown_{counts}"):
        up = make("setup")
        up >> make("work") >> make("teardown", "fail").as_teardown(setups=up, on_failure_fail_dagrun=counts)
