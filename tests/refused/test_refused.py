"""Everyday mistakes. Airflow 3.3.2 refuses each file of `airflow-refuses`, and loads `text-for-a-list`."""

import shutil
from pathlib import Path

import pytest

from compiling import compile_paths
from sources import write_files

HERE = Path(__file__).parent
REFUSED = sorted((HERE / "airflow-refuses/dags").glob("*.py"))
TIMETABLE = """\
from airflow.timetables.trigger import CronTriggerTimetable
class Workdays(CronTriggerTimetable):
    pass
"""
PLUGIN = """\
from airflow.plugins_manager import AirflowPlugin
from workdays import Workdays
class Plugin(AirflowPlugin):
    name = "workdays"
    timetables = [Workdays]
"""
SCHEDULED = """\
from airflow.sdk import DAG
from workdays import Workdays
dag = DAG("scheduled", schedule=Workdays("0 6 * * *", timezone="UTC"))
"""
UNKNOWN = """\
import os
from airflow.sdk import DAG, BaseOperator, Param, TaskGroup
value = os.environ["VALUE"]
with DAG("unknown", description=value, tags=[value], params={"n": Param(1, type=value)}):
    with TaskGroup("group", tooltip=value):
        BaseOperator(task_id="task", owner=value, weight_rule=value, resources={"cpus": value})
"""


def findings(*files):
    found = {}
    for result in compile_paths([str(file) for file in files], across_dags=False).files:
        found[Path(result.file).stem] = result.diagnostics
    return found


def errors(diagnostics):
    return [found for found in diagnostics if found.severity == "error"]


@pytest.fixture(scope="module")
def refused():
    return findings(*REFUSED)


@pytest.mark.parametrize("file", REFUSED, ids=lambda file: file.stem)
def test_a_refused_file_gets_a_located_error(refused, file):
    found = errors(refused[file.stem])
    assert found
    assert all(error.line and error.rule != "internal-error" for error in found)


def test_a_wrong_state_is_told_with_those_that_are_allowed(refused):
    [error] = errors(refused["ext_states"])
    assert error.message.endswith("`external_task_id` is given and an item of `allowed_states` isn't allowed")
    assert "success, " in error.help


def test_text_for_a_list_or_a_function_gets_a_warning():
    found = findings(*sorted((HERE / "text-for-a-list/dags").glob("*.py")))
    assert [one.rule for one in found["inlets"]] == ["breaks-when-run"]
    assert [one.rule for one in found["cb_called"]] == ["breaks-when-run"] * 2
    assert not found["enum_args"]


def test_a_timetable_of_the_projects_own_needs_a_plugin(tmp_path):
    for folder in ("dags", "plugins"):
        (tmp_path / folder).mkdir()
    (tmp_path / "leoflow.yaml").write_text("{}\n")
    (tmp_path / "plugins/workdays.py").write_text(TIMETABLE)
    file = tmp_path / "dags/scheduled.py"
    file.write_text(SCHEDULED)
    [error] = errors(findings(file)["scheduled"])
    assert "no plugin registers `Workdays`" in error.message

    (tmp_path / "plugins/plugin.py").write_text(PLUGIN)
    assert errors(findings(file)["scheduled"]) == []


def test_values_that_only_a_run_knows_are_not_judged(tmp_path):
    file = tmp_path / "unknown.py"
    file.write_text(UNKNOWN)
    assert errors(findings(file)["unknown"]) == []


def test_members_of_an_enum_of_text_are_equal_under_verify(leoflow, tmp_path, airflow_python, airflow_env):
    shutil.copy(HERE / "text-for-a-list/dags/enum_args.py", tmp_path)
    result = leoflow(
        "verify", "enum_args.py", "--python", airflow_python, "--format", "json", env=airflow_env
    )
    assert [file["outcome"] for file in result.json["files"]] == ["equal"]


@pytest.mark.parametrize(
    ("file", "listed", "rules"),
    [
        ("plugins/plugin.py", "[Plugin]", ["invalid-argument"]),
        ("plugins/plugin.py", "[Renamed]", []),
        ("plugins/plugin.py", "find_all()", ["assumed-environment"]),
        ("src/acme/plugin.py", "[Renamed]", []),
        ("src/acme/plugin.py", "[]", ["invalid-argument"]),
    ],
)
def test_a_plugin_must_list_that_very_timetable(file, listed, rules, tmp_path):
    plugin = PLUGIN.replace("[Workdays]", listed).replace("import Workdays", "import Workdays as Renamed")
    files = {"leoflow.yaml": "{}", "plugins/workdays.py": TIMETABLE, "dags/a.py": SCHEDULED, file: plugin}
    if file.startswith("src"):
        files["setup.cfg"] = "[options.entry_points]\nairflow.plugins =\n    acme = acme.plugin:Plugin"
    root = write_files(tmp_path, files)
    assert [one.rule for one in compile_paths([root / "dags/a.py"]).diagnostics] == rules


ODD_VALUES = {
    "empty_dag": 'BaseOperator(task_id="a", dag=0)',
    "no_params": 'DAG("other", default_args={"params": None})',
    "no_delay": "task(max_retry_delay=None)(lambda a: a).expand(a=[1])",
    "expanded_delay": 'BaseOperator.partial(task_id="a").expand(max_retry_delay=[1])',
    "outlets_in_a_dict": 'BaseOperator(task_id="a").outlets = {"a": 1}',
    "relative_deadline": "DeadlineAlert(DeadlineReference.DAGRUN_QUEUED_AT, relativedelta(months=1), object)",
}


def test_odd_values_that_airflow_refuses(tmp_path):
    head = "from airflow.sdk import DAG, BaseOperator, DeadlineAlert, DeadlineReference, task\n"
    head += "from dateutil.relativedelta import relativedelta\n"
    files = {f"{name}.py": f"{head}with DAG('d'):\n    {line}" for name, line in ODD_VALUES.items()}
    found = findings(write_files(tmp_path, files | {"leoflow.yaml": "features: [dynamic-mapping]"}))
    words = ["`dag=`", "`params`", "max_retry_delay=None", "max_retry_delay", "`outlets`", "`interval`"]
    for name, word in zip(ODD_VALUES, words, strict=True):
        assert any(word in error.message for error in errors(found[name])), (name, found[name])
