"""The rules that look across DAGs, also when they are given only some of a project's files."""

import pytest

from compiling import compile_paths
from leoflow_compiler.pipeline import workspace

IMPORTS = """\
import os
from datetime import datetime, timedelta
from airflow.providers.standard.operators.empty import EmptyOperator as Empty
from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
from airflow.providers.standard.sensors.external_task import ExternalTaskSensor
from airflow.providers.standard.sensors.filesystem import FileSensor
from airflow.sdk import DAG, Asset, TaskGroup, chain, task
def waits(count, **more):
    return [FileSensor(task_id=f"w{n}", filepath="a", **more) for n in range(count)]
"""
BROKEN = "from airflow.sdk import DAG\nraise ValueError\n"
POOL, MISSING = "pool-deadlock", "external-task-missing"


def dag(name, body="pass", arguments=""):
    return f"{IMPORTS}with DAG({name!r}, {arguments}):\n    {body}\n"


def messages(rule, *paths, thorough=True):
    compilation = compile_paths(paths, thorough=thorough)
    assert not compilation.failed, compilation.diagnostics
    return [found.message for found in compilation.diagnostics if found.rule == rule]


@pytest.fixture
def loaded(monkeypatch):
    """The names of the files that get compiled."""
    names, result_from = [], workspace.result_from

    def noting(file, reply):
        names.append(file.rpartition("/")[2])
        return result_from(file, reply)

    monkeypatch.setattr(workspace, "result_from", noting)
    return names


def test_ten_dags_with_two_sensors_each_fill_a_pool_of_twenty(project):
    files = {f"d{n}.py": dag(f"d{n}", "waits(2, pool='files', timeout=60)") for n in range(10)}
    root = project({**files, "leoflow.yaml": "pools: {files: 20}"})
    message = "poking sensors can fill the pool `files`, which has 20 slots: 10 DAGs \xd7 2 slots = 20"
    assert messages(POOL, root) == [message] * 10
    project({"broken.py": BROKEN})
    assert messages(POOL, root / "d3.py", thorough=False) == [message]
    project({"leoflow.yaml": "pools: {files: 21}"})
    assert messages(POOL, root / "d3.py") == []


def test_three_daily_sensors_fill_a_limit_of_twelve_on_day_four_under_airflow_2(project):
    source = dag("d", "waits(3)", "schedule='@daily', start_date=datetime(2025, 1, 1), max_active_tasks=12")
    source = source.replace(".providers.standard", "").replace(".sdk import DAG,", " import DAG  #")
    assert messages(POOL, project({"dag.py": source, "leoflow.yaml": "airflow_version: 2"})) == [
        "poking sensors can fill the limit of 12 active tasks of DAG `d`: "
        "3 sensors \xd7 4 overlapping runs = 12, on day 4 of waiting"
    ]
    assert messages(POOL, project({"leoflow.yaml": "airflow_version: 3"})) == []


@pytest.mark.parametrize(
    ("body", "arguments", "arithmetic"),
    [
        ("waits(4)", "", "1 DAG * 4 slots = 4"),
        ("chain(*waits(4))", "", None),
        ("task.branch(lambda: 'w0', task_id='pick')() >> waits(4)", "", None),
        ("waits(4, mode='reschedule')", "", None),
        ("waits(4, deferrable=True)", "", None),
        ("waits(2, pool_slots=2)", "", "1 DAG * 4 slots = 4"),
        ("waits(1, timeout=4 * 3600)", "schedule='@hourly'", "1 DAG * 1 slot * 4 overlapping runs = 4"),
        ("waits(1, timeout=3 * 3600)", "schedule='@hourly'", None),
        ("waits(1, timeout=int(os.environ['T']))", "schedule='@hourly'", None),
        ("waits(1)", "schedule='@hourly', max_active_runs=3", None),
        ("waits(1, depends_on_past=True)", "schedule='@hourly'", None),
        ("waits(1, max_active_tis_per_dag=3)", "schedule='@hourly'", None),
        ("waits(1)", "max_active_tasks=1", None),
        ("waits(4)", "max_active_tasks=3", "4 sensors in one run > 3"),
        ("FileSensor.partial(task_id='a').expand(filepath=list('abcde'))", "", "1 DAG * 5 slots = 5"),
        ("FileSensor.partial(task_id='a').expand(filepath=task(lambda: [], task_id='b')())", "", None),
        ("waits(16, pool='unsized')", "", "16 sensors in one run = 16"),
    ],
)
def test_only_sensors_that_can_wait_together_add_up(project, body, arguments, arithmetic):
    config = "pools: {default_pool: 4}\nfeatures: [deferrable, dynamic-mapping]"
    found = messages(POOL, project({"dag.py": dag("d", body, arguments), "leoflow.yaml": config}))
    assert [one.rpartition(": ")[2].replace("\xd7", "*") for one in found] == (
        [arithmetic] if arithmetic else []
    )


@pytest.mark.parametrize(
    ("body", "thorough", "others"),
    [
        ("pass", False, []),
        ("pass", True, []),
        ("waits(1)", False, []),
        ("waits(1)", True, ["other.py"]),
        ("waits(1, pool='unsized')", True, []),
        ("TriggerDagRunOperator(task_id='t', trigger_dag_id='other')", False, ["other.py"]),
    ],
)
def test_other_files_are_loaded_only_when_a_rule_needs_them(project, loaded, body, thorough, others):
    root = project({"dag.py": dag("mine", body), "other.py": dag("other"), "leoflow.yaml": ""})
    compilation = compile_paths([root / "dag.py"], thorough=thorough)
    assert loaded == ["dag.py", *others]
    assert [artifact.dag_id for artifact in compilation.artifacts] == ["mine"]


@pytest.mark.parametrize(
    ("files", "claimed"),
    [
        ({"leoflow.yaml": ""}, True),
        ({".git/HEAD": ""}, True),
        ({}, False),
        ({"leoflow.yaml": "", "sub/gone.py": dag("gone")}, False),
        ({"leoflow.yaml": "", "broken.py": BROKEN}, False),
        ({"leoflow.yaml": "", "refused.py": dag("refused", "waits(1, deferrable=True)")}, True),
        ({"leoflow.yaml": "exclude: [old.py]", "old.py": dag("gone")}, False),
        ({"leoflow.yaml": "exclude: [old.py]", "old.py": BROKEN}, True),
        ({"leoflow.yaml": "", "sub/leoflow.yaml": "", "sub/dag.py": dag("gone")}, False),
        ({"leoflow.yaml": "dag_id: mine"}, False),
    ],
)
def test_a_dag_is_called_missing_only_when_that_is_sure(project, files, claimed):
    root = project(
        {"dag.py": dag("mine", "TriggerDagRunOperator(task_id='t', trigger_dag_id='gone')"), **files}
    )
    expected = ["task `t` names the DAG `gone`, which the project lacks"] if claimed else []
    assert messages(MISSING, root / "dag.py") == expected


@pytest.mark.parametrize(
    ("sensor", "schedule", "problem"),
    [
        ("external_task_id='g.load'", "'0 6 * * *'", None),
        ("external_task_group_id='g'", "'0 * * * *'", None),
        ("external_task_ids=['g.load', 'load']", "'0 6 * * *'", "the task `load`, which DAG `other` lacks"),
        ("external_task_group_id='h'", "'0 6 * * *'", "the task group `h`"),
        ("external_task_id='{{ params.x }}'", "None", None),
        ("external_task_id=os.environ['T']", "None", None),
        ("", "'@daily'", "from `0 6 * * *` in UTC, but that DAG's come from `@daily` in UTC"),
        ("execution_delta=timedelta(hours=6)", "'@daily'", None),
        ("execution_delta=timedelta(hours=int(os.environ['H']))", "'@daily'", None),
        ("execution_date_fn=lambda date: date", "'@daily'", None),
        ("", "[Asset('a')]", "no logical date"),
    ],
)
def test_a_sensor_is_held_against_a_dag_that_was_not_named(project, sensor, schedule, problem):
    mine = dag(
        "mine", f"ExternalTaskSensor(task_id='w', external_dag_id='other', {sensor})", "schedule='0 6 * * *'"
    )
    other = dag("other", "Empty(task_id='load', task_group=TaskGroup('g'))", f"schedule={schedule}")
    root = project({"dag.py": mine, "other.py": other, "broken.py": BROKEN, "leoflow.yaml": ""})
    assert [problem in found for found in messages(MISSING, root / "dag.py")] == ([True] if problem else [])
    assert messages(MISSING, root / "other.py") == []


def test_check_warns_of_an_id_that_an_unnamed_file_repeats(project, leoflow):
    project({"a.py": dag("orders"), "b.py": dag("orders"), "leoflow.yaml": ""})

    def outcome(*arguments):
        finished = leoflow(*arguments, "--format", "json")
        return finished.status, [(one["severity"], one["file"]) for one in finished.json["diagnostics"]]

    assert outcome("check", "a.py") == (0, [("warning", "a.py")])
    assert outcome("check", "a.py", "b.py") == (1, [("error", "b.py")])
    assert outcome("compile", "a.py") == (0, [])
