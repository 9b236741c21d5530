from pathlib import Path

import pytest

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"


def test_each_example_compiles_and_only_the_airflow_2_one_has_warnings(leoflow, tmp_path):
    finished = leoflow("compile", EXAMPLES, "-o", "build", "--format", "json")
    assert (finished.status, set(finished.rules)) == (0, {"airflow2-deprecated", "airflow2-removed"})
    assert {Path(found["file"]).parent.name for found in finished.json["diagnostics"]} == {"optional_feeds"}
    built = {path.parent.name for path in tmp_path.glob("build/*/dag.json")}
    assert built == {path.parent.name for path in EXAMPLES.glob("*/leoflow.yaml")} - {"dbt_shop"}


@pytest.mark.parametrize("flags", [[], ["--no-native"]])
def test_the_demo_runs_its_example_from_the_artifact(leoflow, airflow_python, airflow_env, flags):
    folder = EXAMPLES / "regional_reports"
    leoflow("compile", folder, "-o", "dag.json")
    finished = leoflow(
        "run", "dag.json", "--project", folder, "--python", airflow_python, *flags, env=airflow_env
    )
    assert finished.status == 0, finished.stderr
    assert "eu: 200\nus: 250\n" in leoflow("logs", "--task", "report").stdout
