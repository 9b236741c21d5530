from pathlib import Path

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"


def test_each_example_compiles_and_only_the_airflow_2_one_has_warnings(leoflow, tmp_path):
    finished = leoflow("compile", EXAMPLES, "-o", "build", "--format", "json")
    assert (finished.status, set(finished.rules)) == (0, {"airflow2-deprecated", "airflow2-removed"})
    assert {Path(found["file"]).parent.name for found in finished.json["diagnostics"]} == {"optional_feeds"}
    built = {path.parent.name for path in tmp_path.glob("build/*/dag.json")}
    assert built == {path.parent.name for path in EXAMPLES.glob("*/leoflow.yaml")}
