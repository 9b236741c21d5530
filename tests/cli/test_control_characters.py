"""Every command and format, on a project that has control characters wherever a user can put text."""

import json
import subprocess

import pytest

from leoflow_compiler.cli.group import COMMANDS
from leoflow_compiler.tools.report.formats import FORMATS

IN_NAMES = "\x1b[2J\x07\x7f\x9b\x85\u202e\u2066\u200b\u2028\u2029\r"
ODD = f"{IN_NAMES}\0"
IN_SOURCE = IN_NAMES.removesuffix("\r")
DAG = f"""
from airflow import DAG
from airflow.operators.python import PythonOperator  # {IN_SOURCE}
from airflow.sdk import Label, TaskGroup
ODD = {ODD!r}
def speak(text):
    print(text)
    raise ValueError(text)
with DAG("odd", description=ODD, tags=[ODD], params={{ODD: ODD}}):
    with TaskGroup("group", tooltip=ODD, group_display_name=ODD):
        first = PythonOperator(task_id="first", python_callable=speak, op_args=[ODD], doc_md=ODD)
    first >> Label(ODD) >> PythonOperator(task_id="second", python_callable=speak, op_args=[ODD])
"""
FILES = {
    f"new/odd{IN_NAMES}.py": DAG,
    "old/odd.py": DAG.replace("ODD = ", "ODD = 'old' + "),
    f"bad/raises{IN_NAMES}.py": f"from airflow import DAG\nraise ValueError({ODD!r})  # {IN_SOURCE}\n",
    f"pins/a{IN_NAMES}.py": f"from airflow.sdk import DAG, Variable\nDAG(Variable.get({ODD!r}))\n",
}
# Each command has its runs, which print some of that text.
RUNS = {
    "init": [["pins"], ["pins"]],
    "sync": [["new"], [f"--{IN_NAMES}"]],
    "compile": [["new", "-o", "-"], ["new"], ["old", "--check"], [f"--{IN_NAMES}"]],
    "check": [*(["--format", name] for name in FORMATS), ["--statistics"]],
    "verify": [["bad", "--format", name, "--python", "AIRFLOW"] for name in ("text", "json")],
    "diff": [["old", "new", "--format", name] for name in ("text", "markdown", "json", "html")],
    "graph": [["new", "--format", name] for name in ("text", "mermaid", "dot", "html")],
    "bundle": [["new", "-o", "bundled"], ["new", "-o", "bundled", "--include", IN_NAMES]],
    "run": [["new"], ["new", "--format", "json"], ["new", "--dry-run"]],
    "runs": [["RUN"], ["RUN", "--format", "json"], [IN_NAMES]],
    "logs": [[]],
    "fix": [["--diff"], ["--check"]],
    "lsp": [[f"--{IN_NAMES}"]],
    "explain": [[IN_NAMES]],
    "catalog": [["show", IN_NAMES], ["show", IN_NAMES, "--format", "json"]],
}


def raw_in(text):
    return set(text) & set(ODD) - set("[2J")


@pytest.mark.parametrize("command", COMMANDS)
def test_no_output_holds_one_raw(project, leoflow, airflow_python, airflow_env, command):
    root = project(FILES)
    given = {"AIRFLOW": airflow_python}
    if command in ("runs", "logs"):
        run_id = leoflow("run", "new", "--format", "json", env=airflow_env).json["run_id"]
        given["RUN"] = run_id
    shown = ""
    for arguments in RUNS[command]:
        arguments = [given.get(word, word) for word in arguments]
        finished = leoflow(command, *arguments, env=airflow_env)
        output = finished.stdout + finished.stderr
        assert finished.status != 3, output
        assert not raw_in(output), arguments
        shown += output
    assert "202e" in shown.lower()
    for written in [*root.rglob("dag.json"), *root.rglob("leoflow.yaml")]:
        assert not raw_in(written.read_bytes().decode())


def test_an_artifact_keeps_the_value(project, leoflow):
    project(FILES)
    assert json.loads(leoflow("compile", "new", "-o", "-").stdout)["description"] == ODD


def test_a_diff_still_applies_if_no_changed_line_holds_one(project, leoflow):
    source = f"from airflow import DAG\n# {IN_SOURCE}\nDAG('a', schedule_interval=None)\n"
    root = project({f"a{IN_NAMES}.py": source})
    diff = leoflow("fix", "--diff").stdout
    assert not raw_in(diff)
    subprocess.run(["git", "apply", "-p0", "--unidiff-zero"], input=diff.encode(), cwd=root, check=True)
    assert (root / f"a{IN_NAMES}.py").read_text() == source.replace("_interval", "")
