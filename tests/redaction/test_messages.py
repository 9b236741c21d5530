import json
import shutil
import subprocess
from pathlib import Path

import pytest

from leoflow_artifact.airflow.sensitive import AIRFLOW_NAMES, is_sensitive
from leoflow_compiler.loading.evaluate.failures import trace_of

PROJECTS = Path(__file__).parent / "projects"
HEAD = """\
import base64, os, requests, yaml
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG
HERE = os.path.dirname(__file__)
"""
CONFIG = "dependencies: [requests]\ncompile: {env_file: .env}\nbaseline: baseline.json\n"


def messages(finished):
    return [found["message"] for found in finished.json["diagnostics"]]


@pytest.mark.parametrize("name", ["to-messages", "read-file", "pin-to-artifact"])
def test_a_sample_secret_is_nowhere(name, leoflow, tmp_path):
    root = shutil.copytree(PROJECTS / name, tmp_path / "project")
    files = sorted(root.glob("dags/*.py"))
    env = {"LEOFLOW_CACHE_DIR": str(tmp_path / "written/cache")}
    texts = []
    for format in ("text", "sarif"):
        finished = leoflow("compile", *files, "-o", "../written", "--format", format, cwd=root, env=env)
        assert finished.status in (0, 1)
        texts += [finished.stdout, finished.stderr]
    written = [file.read_text() for file in (tmp_path / "written").rglob("*") if file.is_file()]
    assert written
    assert "SEKRET" not in "".join(texts + written)


def test_a_message_names_the_variable_or_the_line(project, leoflow):
    project(
        {
            "leoflow.yaml": CONFIG,
            ".env": "DB=pg://app:hunter2@db\nWORD=postgres\n",
            "settings.yml": "size: 3\nkey: zqxwvu\n",
            "a.py": HEAD + 'DAG("load " + os.environ["DB"])',
            "b.py": HEAD + 'DAG("b", schedule=base64.b64encode(os.environ["DB"].encode()).decode())',
            "c.py": HEAD + 'DAG("c", schedule=yaml.safe_load(open(HERE + "/settings.yml"))["key"].upper())',
            "d.py": HEAD + 'DAG("d", schedule=os.environ["WORD"])',
            "e.py": HEAD + 'yaml.safe_load(open(HERE + "/settings.yml"))["sise"]; DAG("e")',
        }
    )
    assert messages(leoflow("check", "--format", "json")) == [
        "'load <hidden: from DB>' is not a valid dag_id",
        "'<hidden: from DB>' is not a valid cron expression",
        "'<hidden: from settings.yml:2>' is not a valid cron expression",
        "'<hidden: from WORD>' is not a valid cron expression",
        "KeyError: 'sise'",
    ]


def test_ids_and_keys_from_a_data_file_are_still_named(project, leoflow):
    source = """
with DAG("a"):
    for name, options in yaml.safe_load(open(HERE + "/tables.yml"))["tables"]:
        BashOperator(task_id=name, bash_command="load", **options)
"""
    tables = "tables:\n- [zebras, {}]\n- - zebras\n  - retrys: 2\n"
    project({"leoflow.yaml": "dependencies: [requests]", "tables.yml": tables, "a.py": HEAD + source})
    found = " ".join(messages(leoflow("check", "--format", "json")))
    assert "`zebras`" in found
    assert "`retrys`" in found


def test_a_baseline_matches_what_is_now_hidden_and_survives_a_moved_line(project, leoflow):
    source = HEAD + 'requests.get(yaml.safe_load(open(HERE + "/a.yml"))["url"])\nDAG("a")'
    root = project(
        {"leoflow.yaml": CONFIG, ".env": "", "a.yml": "url: https://zqx.invalid\n", "a.py": source}
    )
    (message,) = messages(leoflow("check", "--format", "json"))
    assert "<hidden: from a.yml:1>" in message
    for listed in ("https://zqx.invalid", "<hidden: from a.yml:7>"):
        entry = {"file": "a.py", "rule": "top-level-side-effect", "count": 1}
        entry["message"] = message.replace("<hidden: from a.yml:1>", listed)
        (root / "baseline.json").write_text(json.dumps({"version": 1, "findings": [entry]}))
        assert messages(leoflow("check", "--format", "json")) == []


def test_a_traceback_can_leave_out_the_text():
    secret = "hunter" + "2"
    with pytest.raises(KeyError) as raised:
        raise KeyError(secret)
    trace = trace_of(raised.value, with_text=False)
    assert secret not in trace
    assert trace.endswith("raise KeyError(secret)\nKeyError\n")


def test_verify_hides_what_airflow_quotes(project, leoflow, airflow_python, airflow_env):
    project(
        {
            "leoflow.yaml": CONFIG,
            ".env": "DB=pg://app:hunter2@db\n",
            "a.py": HEAD + 'dag = DAG("load " + os.environ["DB"].upper())',
            "b.py": HEAD + 'raise ValueError(os.environ["DB"][::-1])\nDAG("b")',
        }
    )
    finished = leoflow("verify", "--python", airflow_python, "--format", "json", env=airflow_env)
    for file in finished.json["files"]:
        assert "<hidden: from DB>" in file["airflow_error"]
    assert "hunter" not in finished.stdout.lower()
    assert "retnuh" not in finished.stdout


def test_the_sensitive_names_are_airflows(airflow_python, airflow_env):
    names = ["PGPASSWORD", "api-key", " X.Auth Header", "author", "secret_name", "key", "credentials"]
    script = f"""
import json
from airflow.sdk._shared.secrets_masker import DEFAULT_SENSITIVE_FIELDS, SecretsMasker
masker = SecretsMasker()
masker.sensitive_variables_fields = list(DEFAULT_SENSITIVE_FIELDS)
print(json.dumps([sorted(DEFAULT_SENSITIVE_FIELDS), list(map(masker.should_hide_value_for_key, {names}))]))
"""
    output = subprocess.check_output([airflow_python, "-c", script], env=airflow_env, text=True)
    assert json.loads(output.splitlines()[-1]) == [list(AIRFLOW_NAMES), list(map(is_sensitive, names))]


def test_no_line_of_a_data_file_is_shown(project, leoflow):
    source = HEAD + 'import ast\npath = HERE + "/a.cfg"\nast.parse(open(path).read(), path)\nDAG("a")'
    project({"leoflow.yaml": "dependencies: [requests]", "a.cfg": "a = 1\nb = zqxwvu !\n", "a.py": source})
    shown = leoflow("check").stdout
    assert "invalid syntax (line 2)" in shown
    assert "zqxwvu" not in shown
