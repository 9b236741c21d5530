"""A seeded sample of the providers' suites. `make differential` runs them whole."""

from collections import Counter

import pytest

from differential.comparison import ask_airflow, compare


@pytest.mark.parametrize(("suite", "share"), [("standard", 0.97), ("some_providers", 0.85)])
def test_we_refuse_what_a_constructor_refuses_and_nothing_else(airflow_python, tmp_path, suite, share):
    home, project, answers = tmp_path / "home", tmp_path / "project", tmp_path / "answers.jsonl"
    home.mkdir()
    project.mkdir()
    ask_airflow(airflow_python, home, answers, [suite], sample=500)
    outcomes = compare(answers.read_text().splitlines(), project)

    assert [str(one) for one in outcomes if one.kind == "crashed"] == []
    assert [str(one) for one in outcomes if one.kind == "wrongly refused"] == []
    counts = Counter(one.kind for one in outcomes)
    assert counts["taken"] > 20
    assert counts["caught"] > 20
    assert counts["caught"] / (counts["caught"] + counts["missed"]) >= share
