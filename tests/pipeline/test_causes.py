"""Profiles' settings, and findings grouped by cause."""

import io
import json
from dataclasses import replace

import pytest

from compiling import WORKSPACE
from leoflow_compiler import UsageError, load
from leoflow_compiler.pipeline.baseline import update_baselines, with_baselines
from leoflow_compiler.pipeline.causes import by_cause
from leoflow_compiler.pipeline.profiles import merged
from leoflow_compiler.project.config.model import Options
from leoflow_compiler.project.config.pins import pins_of
from leoflow_compiler.tools.report.formats import write_report
from sources import write_files

HELPER = """
    from datetime import datetime

    from airflow.sdk import DAG

    def make(name):
        return DAG(name, start_date=datetime.now(), schedule="@daily")
"""
DAG_FILE = """
    # An Airflow DAG.
    import os

    from helper import make

    if os.getenv("STAGE") == "prod":
        import acme
    if os.getenv("REGION") != "us":
        dag = make("{}")
"""
CONFIG = """
    baseline: baseline.json
    profiles: {dev: {env: {STAGE: dev}}, prod: {env: {STAGE: prod}}}
"""


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    files = {f"dags/{name}.py": DAG_FILE.format(name) for name in "abc"}
    return write_files(
        tmp_path_factory.mktemp("causes"), {**files, "dags/helper.py": HELPER, "leoflow.yaml": CONFIG}
    )


@pytest.fixture(scope="module")
def compilation(root):
    return merged(WORKSPACE.compile_profiles([root]))


def test_a_sensor_with_no_timeout_is_reported_once(tmp_path):
    source = """
        from airflow.providers.standard.sensors.filesystem import FileSensor
        from airflow.sdk import DAG

        with DAG("daily", schedule="@daily"):
            FileSensor(task_id="a", filepath="a", mode="reschedule")
        with DAG("manual"):
            FileSensor(task_id="b", filepath="b", mode="reschedule")
    """
    compilation = merged(WORKSPACE.compile_profiles([write_files(tmp_path, {"a.py": source})]))
    daily, manual = by_cause(compilation)
    assert (daily.rule, manual.rule) == ("sensor-outlives-schedule", "sensor-without-timeout")
    assert "has no `timeout`" in daily.reach.others[0].message


def report(compilation, format):
    write_report(by_cause(compilation), format, stream := io.StringIO())
    return stream.getvalue()


def test_a_cause_is_reported_once_with_its_reach(compilation):
    found = json.loads(report(compilation, "json"))["diagnostics"]
    assert [(one["rule"], one["dags"], one["profiles"]) for one in found] == [
        ("undeclared-import", 3, ["prod"]),
        ("assumed-unset", 3, ["dev", "prod"]),
        ("unstable-dag", 3, ["dev", "prod"]),
    ]
    assert [note["file"][-4:] for note in found[1]["notes"]] == ["b.py", "c.py"]


@pytest.mark.parametrize("format", ["text", "github", "sarif"])
def test_each_view_gives_the_reach_and_the_other_places(compilation, format):
    text = report(compilation, format)
    assert text.count("reached by 3 DAGs in 3 files, in the profile prod") == 1
    assert text.count("reached by 3 DAGs in 3 files, in both profiles") == 2
    assert "c.py" in text


def test_a_baseline_lists_each_place_and_a_new_one_is_reported(root, compilation):
    without_c = replace(compilation, files=tuple(one for one in compilation.files if "c.py" not in one.file))
    update_baselines(without_c, [str(root)], [])
    entries = json.loads((root / "baseline.json").read_text())["findings"]
    unset = [(one["file"], one["count"]) for one in entries if one["rule"] == "assumed-unset"]
    assert unset == [("dags/a.py", 1), ("dags/b.py", 1)]
    left = [found for found in by_cause(with_baselines(compilation)) if found.rule == "assumed-unset"]
    assert [(found.file[-4:], found.reach.others) for found in left] == [("c.py", ())]


def test_load_gives_each_version_of_a_dag(root, compilation):
    stages = [dag.assumes["env"]["STAGE"] for dag in load(root / "dags/a.py").dags]
    assert stages == ["dev", "prod"]
    assert [dag.assumes["env"]["STAGE"] for dag in load(root / "dags/a.py", profile="prod").dags] == ["prod"]


def config_of(folder, text, options):
    write_files(folder, {"leoflow.yaml": text, "prod.env": "STAGE=prod\n"})
    return WORKSPACE.projects(options).config_of(str(folder), str(folder))


def test_a_profile_is_laid_over_compile(tmp_path):
    text = """
        compile: {env: {STAGE: dev, REGION: eu, SIZE: s}}
        profiles:
          prod: {env: {VERSION: 1.10, SIZE: m}, env_file: prod.env, variables: }
          bare:
    """
    config = config_of(tmp_path, text, Options(profile="prod", pins=[("env", "SIZE", "l")]))
    pins = {name: pin.text for name, pin in pins_of(config)["env"].items()}
    assert pins == {"STAGE": "prod", "REGION": "eu", "VERSION": "1.10", "SIZE": "l"}
    bare = config_of(tmp_path, text, Options(profile="bare"))
    assert (bare.profile, bare.compile["env"]["STAGE"]) == ("bare", "dev")


@pytest.mark.parametrize(
    ("profiles", "message"),
    [
        ("{prod: {envs: {}}}", "unknown key `envs` under `profiles.prod`"),
        ("{prod: {env: {A: [1]}}}", "`profiles.prod.env.A` must be text"),
        ("{prod: {env_file: gone.env}}", "there is no file `gone.env`"),
        ("{../up: {}}", "`../up` can't be a key of `profiles`"),
        ("{prod: yes}", "`profiles.prod` must be a mapping"),
        ("[prod]", "`profiles` must be a mapping"),
    ],
)
def test_a_mistake_in_a_profile_is_located(tmp_path, profiles, message):
    with pytest.raises(UsageError) as raised:
        config_of(tmp_path, f"profiles: {profiles}", Options())
    assert [found.message for found in raised.value.diagnostics] == [message]
