from airflow.sdk import task
from airflow.sdk.exceptions import AirflowSkipException


@task
def step(outcome="ok"):
    if outcome == "fail":
        raise ValueError("on purpose")
    if outcome == "skip":
        raise AirflowSkipException


def make(task_id, outcome="ok", **options):
    return step.override(task_id=task_id, **options)(outcome)
