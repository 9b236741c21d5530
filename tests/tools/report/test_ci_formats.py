import json
from pathlib import Path

import jsonschema
import pytest

from sources import dag_source

SARIF_SCHEMA = Path(__file__).parents[3] / ".tools/sarif.json"
FILES = {
    ".git/HEAD": "",
    "air, flow/a: b.py": dag_source("a", top="raise ValueError('100%\\n::error::forged')"),
    "air, flow/twice.py": dag_source("b") + "    EmptyOperator(task_id='load')\n",
    "air, flow/old.py": dag_source("c", top="from airflow.operators.dummy import DummyOperator"),
}


def test_annotations_are_escaped_and_placed_from_the_top_of_the_repository(project, leoflow):
    root = project(FILES)
    finished = leoflow("check", "--format", "github", cwd=root / "air, flow")
    raised, old, twice = finished.stdout.splitlines()
    assert raised.startswith(
        "::error title=leoflow (load-error),file=air%2C flow/a%3A b.py,line=3,endLine=3,col=1,"
    )
    assert "100%25%0A::error::forged" in raised
    assert old.startswith("::warning ")
    assert "%0Aair, flow/twice.py:5: " in twice
    assert finished.status == 1


def test_sarif_has_each_finding_with_its_rule(project, leoflow):
    project(FILES)
    (run,) = leoflow("check", "--format", "sarif").json["runs"]
    rules = run["tool"]["driver"]["rules"]
    assert [(rules[one["ruleIndex"]]["id"], one["level"]) for one in run["results"]] == [
        ("load-error", "error"),
        ("airflow2-removed", "warning"),
        ("duplicate-task-id", "error"),
    ]
    place = run["results"][0]["locations"][0]["physicalLocation"]
    assert (place["artifactLocation"]["uri"], place["region"]["startLine"]) == (
        "air%2C%20flow/a%3A%20b.py",
        3,
    )


@pytest.mark.skipif(
    not SARIF_SCHEMA.exists(), reason="SARIF's schema is missing; `.ci/install-tools` fetches it"
)
@pytest.mark.parametrize("files", [FILES, {"clean.py": dag_source("a")}, {"leoflow.yaml": "nope: 1"}])
def test_sarif_validates_against_its_schema(project, leoflow, files):
    project({"a.py": dag_source("first"), **files})
    jsonschema.validate(leoflow("check", "--format", "sarif").json, json.loads(SARIF_SCHEMA.read_text()))
