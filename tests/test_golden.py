"""Each folder of golden/ against its expected/ files, and against real Airflow."""

import contextlib
import io
import shutil
from pathlib import Path

import pytest

from compiling import compile_paths
from leoflow_artifact.values import TAGS
from leoflow_compiler.tools.report import text_view

GOLDEN = Path(__file__).resolve().parent.parent / "golden"
CASES = sorted(path.name for path in GOLDEN.iterdir() if path.is_dir())

# Every other case must be equal under `verify` if it compiles, and fail under Airflow too if it doesn't.
OTHER_OUTCOMES = {
    "assumptions/dag.py": "unloadable",  # Its package is made up.
    "clock_in_shape/dag.py": "refused",
    "control_plane_refusals/dag.py": "refused",  # For its undeclared features.
    "removed_provider_import/dag.py": "unloadable",  # Only Airflow 2 has its operator.
    "undeclared_provider/dag.py": "refused",
    "unsupported_feature/dag.py": "refused",
}


@pytest.fixture(scope="module")
def compilation():
    return compile_paths([GOLDEN])


def outputs(compilation, folder):
    texts = {
        f"{artifact.dag_id}.json": artifact.text
        for artifact in compilation.artifacts
        if Path(artifact.file).is_relative_to(folder)
    }
    if found := [one for one in compilation.diagnostics if Path(one.file).is_relative_to(folder)]:
        with contextlib.chdir(folder):
            text_view.write(found, stream := io.StringIO())
        texts["messages.txt"] = stream.getvalue().rstrip("\n") + "\n"
    return texts


@pytest.mark.parametrize("case", CASES)
def test_a_case_gives_its_expected_files(case, compilation, request):
    assert (GOLDEN / case / "leoflow.yaml").exists(), "without one, the repository would be the project"
    actual, expected = outputs(compilation, GOLDEN / case), GOLDEN / case / "expected"
    assert actual, "the case gave neither an artifact nor a message"
    if request.config.getoption("--update-golden"):
        shutil.rmtree(expected, ignore_errors=True)
        expected.mkdir()
        for name, text in actual.items():
            (expected / name).write_bytes(text.encode())
    assert actual == {path.name: path.read_bytes().decode() for path in expected.glob("*")}


def test_the_cases_show_every_value_tag(compilation):
    text = "".join(artifact.text for artifact in compilation.artifacts)
    assert {tag for tag in TAGS if f'"{tag}":' not in text} == set()


def test_airflow_agrees_with_each_case(leoflow, tmp_path, airflow_python, airflow_env):
    shutil.copytree(GOLDEN, tmp_path, dirs_exist_ok=True)
    env = {**airflow_env, "AIRFLOW_VAR_SHOP_TOKEN": "token"}
    files = leoflow("verify", "--python", airflow_python, "--format", "json", env=env).json["files"]
    assert {Path(file["file"]).parts[0] for file in files} == set(CASES)
    assert [file for file in files if file["differences"]] == []
    assert {file["file"]: file["outcome"] for file in files} == {
        file["file"]: OTHER_OUTCOMES.get(file["file"], "unloadable" if file["errors"] else "equal")
        for file in files
    }
