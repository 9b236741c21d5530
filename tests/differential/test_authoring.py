"""A seeded sample of the authoring API's cases. `make differential` runs them all."""

import re

import pytest

from differential.comparison import ask_airflow, compare

SAMPLE = 250
# Airflow stores any value that reaches these, but dag.json needs a real id, group, DAG or date.
NOT_IN_AN_ARTIFACT = re.compile(
    r"(task\.|mapped\.|partial\(\)|@task\.expand) task_id|mapped\. (dag|task_group)"
    r"|dag\. (start|end)_date|TaskGroup\(\) parent_group"
)


@pytest.fixture(scope="module")
def outcomes(airflow_python, tmp_path_factory):
    home = tmp_path_factory.mktemp("airflow")
    answers = home / "answers.jsonl"
    ask_airflow(airflow_python, home, answers, ["authoring"], sample=SAMPLE)
    return compare(answers.read_text().splitlines(), tmp_path_factory.mktemp("project"))


def of_kind(outcomes, *kinds):
    return [str(outcome) for outcome in outcomes if outcome.kind in kinds]


def test_what_airflow_takes_is_taken_unless_the_artifact_cannot_hold_it(outcomes):
    assert len(of_kind(outcomes, "taken")) > SAMPLE / 4
    assert of_kind(outcomes, "crashed") == []
    checked = [outcome for outcome in outcomes if not NOT_IN_AN_ARTIFACT.fullmatch(outcome.case.subject)]
    assert of_kind(checked, "wrongly refused") == []


def test_what_airflow_refuses_is_caught(outcomes):
    assert len(of_kind(outcomes, "caught")) > SAMPLE / 4
    missed = of_kind(outcomes, "missed")
    assert len(missed) <= len(of_kind(outcomes, "caught", "missed")) / 100, missed
