"""The settings that fit leoflow to a deployment."""

import json

import pytest

from sources import dag_source

SHAPED = """
    import os
    from airflow.configuration import conf
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG, Variable

    settings = Variable.get("settings", deserialize_json=True)
    with DAG("shaped", template_searchpath="/srv/scripts"):
        with open(os.path.join(conf.get("core", "dags_folder"), "suffix.txt")) as file:
            suffix = file.read().strip()
        for region in settings["regions"]:
            BashOperator(
                task_id="_".join([os.environ["STAGE"], Variable.get("team"), Variable.get("tier"), region, suffix]),
                bash_command="load.sh",
                env={"PASSWORD": settings["password"], "TOKEN": os.environ["TOKEN"]},
            )
"""
FILES = {
    "dags/shaped.py": SHAPED,
    "dags/suffix.txt": "x",
    "scripts/load.sh": "echo $PASSWORD",
    "ci.env": "export STAGE=qa\nTOKEN='t0ken$'\nAIRFLOW_VAR_TIER=gold\n",
    "variables.json": json.dumps(
        {
            "settings": {"regions": ["eu"], "password": "s3cret"},
            "team": {"value": "ops", "description": "who"},
        }
    ),
    "leoflow.yaml": """
        compile:
          variables_file: variables.json
          env_file: ci.env
          config: {core.dags_folder: /opt/airflow/dags}
        paths: {/opt/airflow/dags/: dags, /srv/scripts: scripts}
    """,
}


def test_pins_from_files_shape_the_dag_and_leave_only_digests(project, leoflow):
    project(FILES)
    finished = leoflow("compile", "-o", "-", "--strict")
    assert finished.status == 0, finished.stderr
    (task,) = finished.json["tasks"]
    assert task["task_id"] == "qa_ops_gold_eu_x"
    assert task["args"]["bash_command"] == {"$file": {"path": "scripts/load.sh", "text": "echo $PASSWORD"}}
    assumes = finished.json["assumes"]
    assert assumes["config"] == {"core.dags_folder": "/opt/airflow/dags"}
    assert [list(one) for kind in ("env", "variables") for one in assumes[kind].values()] == [["sha256"]] * 4
    assert "s3cret" not in finished.stdout and "t0ken" not in finished.stdout


def test_files_as_windows_saves_them_give_the_same_artifact(project, leoflow):
    project(FILES)
    clean = leoflow("compile", "-o", "-").stdout
    project(
        {
            name: b"\xef\xbb\xbf" + FILES[name].replace("\n", "\r\n").encode()
            for name in ("ci.env", "variables.json")
        }
    )
    assert leoflow("compile", "-o", "-").stdout == clean


def test_the_runner_follows_pins_and_paths(project, leoflow, airflow_python, airflow_env):
    project(FILES)
    flags = ["--python", airflow_python, "--format", "json"]
    finished = leoflow("run", "dags", *flags, env={**airflow_env, "TOKEN": "any"})
    assert finished.status == 0, finished.stderr
    # Only the value from the pin file is a known secret, and so masked.
    assert finished.json["tasks"]["qa_ops_gold_eu_x"]["xcom"] == {"return_value": "***"}
    refused = leoflow("run", "dags", *flags, env={**airflow_env, "STAGE": "prod"})
    assert "STAGE as its pinned value, but here it has another value" in refused.stderr


@pytest.mark.parametrize(
    ("name", "text", "complaint"),
    [
        ("variables.json", '{"password": "s3cret",}', "the file is not JSON"),
        ("variables.json", '["s3cret"]', "must hold one JSON object"),
        ("leoflow.yaml", "compile: {env_file: absent.env}", "there is no file `absent.env`"),
        ("leoflow.yaml", "paths: {relative: .}", "`relative` can't be a key of `paths`"),
    ],
)
def test_a_bad_file_is_named_without_showing_its_secrets(project, leoflow, name, text, complaint):
    project({**FILES, name: text})
    finished = leoflow("check")
    assert (finished.status, complaint in finished.stderr) == (2, True), finished.stderr
    assert "s3cret" not in finished.stdout + finished.stderr


def test_an_env_file_is_read_past_a_line_that_is_no_assignment(project, leoflow):
    source = "import os\nfrom airflow.sdk import DAG\ndag = DAG(os.environ['NAME'])"
    env = "A=1\n\ns3cret and more\nNAME=orders"
    project({"leoflow.yaml": "compile: {env_file: ci.env}", "ci.env": env, "a.py": source})
    finished = leoflow("check")
    shown = finished.stdout + finished.stderr
    assert finished.status == 0 and "Checked 1 DAG" in shown
    assert "skipped-env-line" in shown and "line 3" in shown and "s3cret" not in shown


def test_excluded_files_are_passed_over_unless_named(project, leoflow):
    broken = dag_source("x", top="1 / 0")
    settings = {"leoflow.yaml": "exclude: [legacy/**, '*_draft.py']", "legacy/own/leoflow.yaml": ""}
    project({**settings, "a.py": dag_source("a"), "legacy/own/b.py": broken, "new/c_draft.py": broken})
    assert "Checked 1 DAG in 1 file: no problems" in leoflow("check").stderr
    assert leoflow("check", "new").status == 0
    assert leoflow("check", "new/c_draft.py").status == 1


def test_statistics_tell_one_cause_once(project, leoflow):
    needing = "from airflow.sdk import Variable\nfor region in Variable.get('regions'): pass"
    files = {f"d{number}.py": dag_source(f"d{number}", top=needing) for number in range(8)}
    project({**files, "typo.py": dag_source("typo", "retrys=1"), "fine.py": dag_source("fine")})
    finished = leoflow("check", "--statistics")
    (line,) = [line for line in finished.stdout.splitlines() if "regions" in line]
    assert (finished.status, line.split()[:2], "variables_file" in line) == (1, ["8", "files"], True)
    counts = leoflow("check", "--statistics", "--format", "json").json["statistics"]
    assert (counts["files"], counts["files_with_errors"]) == (10, 9)
    assert [(row["rule"], row["files"]) for row in counts["rules"]] == [
        ("runtime-shape", 8),
        ("unknown-argument", 1),
    ]
