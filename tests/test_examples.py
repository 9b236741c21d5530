from pathlib import Path

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"


def test_the_demo_compiles_each_example_without_a_warning(leoflow, tmp_path):
    finished = leoflow("compile", EXAMPLES, "-o", "build", "--format", "json")
    assert (finished.status, finished.rules) == (0, [])
    built = {path.parent.name for path in tmp_path.glob("build/*/dag.json")}
    assert built == {path.parent.name for path in EXAMPLES.glob("*/leoflow.yaml")}
