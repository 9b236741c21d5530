"""A seeded sample of the authoring API's cases. `make differential` runs them all."""

import pytest

from differential.comparison import ask_airflow, compare

SAMPLE = 250


@pytest.fixture(scope="module")
def outcomes(airflow_python, tmp_path_factory):
    home = tmp_path_factory.mktemp("airflow")
    answers = home / "answers.jsonl"
    ask_airflow(airflow_python, home, answers, ["authoring"], sample=SAMPLE)
    return compare(answers.read_text().splitlines(), tmp_path_factory.mktemp("project"))


def of_kind(outcomes, *kinds):
    return [str(outcome) for outcome in outcomes if outcome.kind in kinds]


def test_nothing_that_airflow_takes_is_refused(outcomes):
    assert len(of_kind(outcomes, "taken")) > SAMPLE / 4
    assert of_kind(outcomes, "wrongly refused", "crashed") == []


def test_what_airflow_refuses_is_caught(outcomes):
    assert len(of_kind(outcomes, "caught")) > SAMPLE / 4
    assert of_kind(outcomes, "missed") == []
