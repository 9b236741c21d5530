"""Ordinary DAG files that depend on what the compiler can't know. None may compile to a guess."""

import json
import shutil
from pathlib import Path

import pytest

from leoflow_compiler.pipeline.run import compile_paths
from leoflow_compiler.project.config.model import Options
from leoflow_compiler.tools.verify.referee import start_referee

INPUTS = Path(__file__).parent / "inputs"
EQUAL_OR_REFUSED = sorted(INPUTS.glob("equal_or_refused/*.py"))
MAY_RAISE = sorted(INPUTS.glob("may_raise/*.py"))
HOST = sorted(INPUTS.glob("host/dags/*.py"))
REFUSALS = {"runtime-shape", "opaque-structure"}


def name_of(path):
    return path.stem


def rules_of(result):
    return {found.rule for found in result.diagnostics}


def is_refused(result):
    errors = [found for found in result.diagnostics if found.severity == "error"]
    return bool(errors) and all(found.rule in REFUSALS and found.line for found in errors)


@pytest.fixture(scope="module")
def judged(airflow_python, airflow_env):
    """The result and the verdict of each file that Airflow is asked about."""
    compilation = compile_paths(EQUAL_OR_REFUSED + MAY_RAISE, Options(no_cache=True), across_dags=False)
    with pytest.MonkeyPatch.context() as patch:
        for name, value in airflow_env.items():
            patch.setenv(name, value)
        with start_referee(str(airflow_python)) as referee:
            return {
                Path(result.file).name: (result, referee.judge(result, compilation.configs[result.file]))
                for result in compilation.files
            }


@pytest.fixture(scope="module")
def host_results(tmp_path_factory):
    root = shutil.copytree(INPUTS / "host", tmp_path_factory.mktemp("project") / "host")
    (root / "leoflow.yaml").write_text("{}")
    return {Path(result.file).name: result for result in compile_paths([root]).files}


@pytest.mark.parametrize("path", EQUAL_OR_REFUSED, ids=name_of)
def test_is_equal_to_airflow_or_refused(path, judged):
    result, verdict = judged[path.name]
    assert verdict.outcome in ("equal", "refused"), verdict
    assert verdict.outcome == "equal" or is_refused(result), result.diagnostics


@pytest.mark.parametrize("path", MAY_RAISE, ids=name_of)
def test_a_call_that_may_raise_is_refused_or_recorded(path, judged):
    result, verdict = judged[path.name]
    assert verdict.outcome != "unloadable", verdict
    if verdict.outcome != "equal" and not is_refused(result):
        assert any(rule.startswith("assumed-") for rule in rules_of(result)), verdict
        assert json.loads(result.artifacts[0].text).get("assumes")


@pytest.mark.parametrize("path", HOST, ids=name_of)
def test_dependence_on_the_host_is_reported(path, host_results):
    result = host_results[path.name]
    warned = any(rule == "unstable-dag" or rule.startswith("assumed-") for rule in rules_of(result))
    assert warned or is_refused(result), result.diagnostics


def test_no_file_changes_another(project):
    reader = (INPUTS / "shared_state/reads_zones.py").read_text()
    # Files on either side of the one that changes the list, and enough of them to share a worker with it.
    readers = [f"{side}_reader_{number}" for side in "az" for number in range(4)]
    files = {f"{name}.py": reader.replace("reads_zones", name) for name in readers}
    files["m_writer.py"] = (INPUTS / "shared_state/adds_a_zone.py").read_text()

    artifacts = compile_paths([project({"leoflow.yaml": "{}", **files})]).artifacts

    counts = {artifact.dag_id: len(json.loads(artifact.text)["tasks"]) for artifact in artifacts}
    assert counts == {**dict.fromkeys(readers, 2), "adds_a_zone": 3}


@pytest.mark.parametrize(
    ("dag_file", "data_file"), [("by_runpy.py", "settings.py"), ("by_linecache.py", "command.txt")]
)
def test_a_changed_data_file_makes_the_artifact_stale(dag_file, data_file, project, leoflow):
    files = {name: (INPUTS / "data_files" / name).read_text() for name in (dag_file, data_file)}
    project({"leoflow.yaml": "{}", **files})
    assert leoflow("compile").status == 0

    # Of the same length, so that only the content shows the change.
    project({data_file: files[data_file].replace("staging", "preprod")})
    checked = leoflow("compile", "--check", "--format", "json")

    assert checked.status == 1
    assert "stale-artifact" in checked.rules
