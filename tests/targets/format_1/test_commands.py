"""The parser hook, and the other commands in a project that has this target."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from leoflow_compiler.api import load

TARGET = "target: leoflow-1.0\n"
VARIABLE = "LEOFLOW_PROJECT_CONFIG_JSON"


def source(dag_id="orders", arguments=""):
    return (
        "from airflow.providers.standard.operators.bash import BashOperator\nfrom airflow.sdk import DAG\n"
        f"with DAG({dag_id!r}):\n    BashOperator(task_id='load', bash_command='true', {arguments})\n"
    )


def call(folder=".", output="out"):
    return ["compile", "--source", f"{folder}/dag.py", "--config", f"{folder}/leoflow.yaml", "--output", output, "--image", "", "--dag-version", "v1"]  # fmt: skip


def test_the_second_script_answers_the_control_planes_call(project, validated):
    root = project({"p/dag.py": source(), "p/leoflow.yaml": ""})
    script = Path(sys.executable).with_name("leoflow-compiler")
    subprocess.run([script, *call("p", ".tmp-123")], cwd=root, check=True)
    document = validated((root / ".tmp-123").read_text())
    assert (document["dag_id"], document["image"], document["dag_version"]) == ("orders", "", "v1")
    assert "leoflow-compiler check" in subprocess.check_output([script, "check", "-h"], text=True)


def test_resolved_settings_win_and_may_have_newer_keys(project, leoflow):
    project({"dag.py": source(), "leoflow.yaml": "owner: file\ntags: [kept]\nnewer: 1"})
    resolved = {
        "dag_id": "",
        "owner": "cli",
        "build": {"newer": 1},
        "dependencies": ["pandas"],
        "alerts": None,
    }
    document = leoflow(*call(output="-"), env={VARIABLE: json.dumps(resolved)}).json
    assert (document["owner"], document["tags"]) == ("cli", ["kept"])


@pytest.mark.parametrize(
    ("resolved", "words"),
    [("{", "is not JSON"), ("[]", "must be a JSON object"), ('{"tags": 1}', "must be a list"), ('{"dbt_groups": {"a": {}}}', "not supported"), ('{"connectors": ["nope"]}', "unknown connector")],
)  # fmt: skip
def test_bad_resolved_settings(project, leoflow, resolved, words):
    project({"dag.py": source(), "leoflow.yaml": ""})
    finished = leoflow(*call(), env={VARIABLE: resolved})
    assert finished.status == 2 and words in finished.stderr


def test_dag_id_picks_the_dag_and_only_that_one_is_judged(project, leoflow):
    project({"dag.py": source() + source("other", "cwd='/'"), "leoflow.yaml": "dag_id: orders"})
    assert leoflow(*call(output="-")).json["dag_id"] == "orders"
    project({"dag.py": source() + source("other")})
    assert leoflow("compile", "--target", "leoflow-1.0", "-o", "-").json["dag_id"] == "orders"
    project({"leoflow.yaml": ""})
    finished = leoflow(*call())
    assert finished.status == 2 and "set `dag_id`" in finished.stderr


@pytest.mark.parametrize(("text", "words"), [(source(arguments="cwd='/'"), "unsupported-by-target"), ("", "defines no DAG")])  # fmt: skip
def test_a_failure_is_on_standard_error_and_leaves_the_output_alone(project, leoflow, text, words):
    root = project({"dag.py": text, "leoflow.yaml": "", "out": "old"})
    finished = leoflow(*call())
    assert (finished.status, (root / "out").read_text()) == (1, "old") and words in finished.stderr


def test_our_settings_can_be_flags_before_the_verb(project, leoflow):
    text = "import os, names\n" + source().replace("'orders'", "names.PREFIX + os.environ['STAGE']")
    project({"dag.py": text, "leoflow.yaml": "", "lib/names.py": "PREFIX = 'orders_'"})
    flags = ["--import-root", "lib", "--pin", "env.STAGE=prod", "--ignore", "undeclared-provider", "--strict"]
    assert leoflow(*flags, *call(output="-")).json["dag_id"] == "orders_prod"
    assert "env.NAME=TEXT" in leoflow("check", "--pin", "STAGE=prod").stderr


def test_check_follows_the_target_and_the_other_commands_do_not(project, leoflow):
    old = source(arguments="cwd='/'").replace("providers.standard.operators.bash", "operators.bash")
    root = project({"dag.py": old, "leoflow.yaml": TARGET})
    assert "unsupported-by-target" in leoflow("check", "--format", "json").rules
    for command in ("check --target leoflow-2.0", "graph dag.py", "diff dag.py dag.py", "run dag.py", "fix"):
        assert leoflow(*command.split()).status == 0, command
    assert (root / "dag.py").read_text() == source(arguments="cwd='/'")
    assert [dag.dag_id for dag in load(root).dags] == ["orders"]


@pytest.mark.parametrize("command", ["graph .", "diff . .", "fix"])
def test_a_command_that_does_not_follow_the_option_says_so(project, leoflow, command):
    project({"dag.py": source()})
    finished = leoflow(*command.split(), "--target", "leoflow-1.0")
    assert (finished.status, "whatever the target" in finished.stderr) == (0, True)


def test_a_document_of_this_format_is_not_for_run_or_diff(project, leoflow):
    project({"dag.py": source(), "leoflow.yaml": TARGET + "dag_id: orders"})
    assert leoflow("compile").status == 0
    for command in ("run dag.json", "diff dag.json dag.py", "graph dag.json"):
        finished = leoflow(*command.split())
        assert finished.status == 2 and "only the Leoflow control plane reads" in finished.stderr


def test_stale_and_orphaned_documents(project, leoflow):
    root = project({"a.py": source("alpha"), "b.py": source("beta"), "leoflow.yaml": TARGET})
    assert leoflow("compile").status == leoflow("compile", "--check").status == 0
    project({"a.py": source("alpha", "retries=7")})
    (root / "b.py").unlink()
    finished = leoflow("compile", "--check", "--format", "json")
    assert sorted(finished.rules) == ["orphaned-artifact", "stale-artifact"]
    assert '"retries": 7' in "".join(found["help"] for found in finished.json["diagnostics"])
    subprocess.run("git init -q && git add .", shell=True, cwd=root, check=True)
    assert leoflow("compile", "--prune", "--staged").status == 1
    assert [path.name for path in (root / "build").iterdir()] == ["alpha"]
    subprocess.run(["git", "add", "."], cwd=root, check=True)
    assert leoflow("compile", "--prune", "--staged").status == 0


@pytest.mark.parametrize(
    ("files", "arguments"),
    [
        ({"b.py": "from airflow.sdk import DAG\n1 / 0"}, []),
        ({"b.py": source("other"), ".airflowignore": "b.py"}, []),
        ({}, ["a.py"]),
        ({}, ["--target", "leoflow-2.0"]),
        ({"build/beta/dag.json": '{"schema_version": "1.0", "dag_id": "beta", "source": "import x"}'}, []),
    ],
)
def test_in_doubt_a_document_is_not_pruned(project, leoflow, files, arguments):
    stored = {"build/beta/dag.json": '{"schema_version": "1.0", "dag_id": "beta"}'}
    root = project({"a.py": source("alpha"), "leoflow.yaml": TARGET, **stored, **files})
    leoflow("compile", "--prune", *arguments)
    assert (root / "build/alpha/dag.json").exists() and (root / "build/beta/dag.json").exists()
