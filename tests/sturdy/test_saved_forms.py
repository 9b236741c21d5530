"""Files as people save them, in folders as people name them."""

import json
import os
import sys

import pytest

from leoflow_artifact.document import from_document

CLEAN = {
    "d.py": '''"""Café.

Orders."""
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG
from helper import TEXT

with DAG("d", doc_md=__doc__):
    BashOperator(task_id="a", bash_command="job.sh", env={"TEXT": TEXT})
''',
    "helper.py": 'if True:\n    TEXT = """é\nb"""\n',
    "job.sh": "echo é\necho b\n",
    "leoflow.yaml": "pools:\n  db: 1\n",
}
FORMS = {
    "clean": lambda name, text: text.encode(),
    "bom": lambda name, text: text.encode("utf-8-sig"),
    "crlf": lambda name, text: text.replace("\n", "\r\n").encode(),
    "cr": lambda name, text: text.replace("\n", "\r").encode(),
    "tabs": lambda name, text: text.replace("    ", "\t").encode(),
    "coding": lambda name, text: (
        f"# coding: latin-1\n{text}".encode("latin-1") if name.endswith(".py") else text.encode()
    ),
    "mes données": lambda name, text: text.encode(),
}
LATIN = os.fsdecode(b"caf\xe9")
any_bytes_in_names = pytest.mark.skipif(sys.platform == "darwin", reason="macOS refuses such a name")


def test_each_form_gives_the_clean_artifact(project, leoflow):
    root = project(
        {f"{form}/{name}": save(name, text) for form, save in FORMS.items() for name, text in CLEAN.items()}
    )
    assert leoflow("compile").status == 0
    (text,) = {(root / form / "build/d/dag.json").read_bytes() for form in FORMS}
    assert from_document(json.loads(text)).tasks[0].args == {
        "bash_command": {"$file": {"path": "job.sh", "text": "echo é\necho b\n"}},
        "env": {"TEXT": "é\nb"},
    }


@any_bytes_in_names
def test_a_project_in_a_folder_whose_name_is_not_utf8_compiles_and_runs(project, leoflow):
    root = project({f"{folder}/{name}": text for folder in ("clean", LATIN) for name, text in CLEAN.items()})
    clean, latin = (leoflow("compile", "-o", "-", cwd=root / folder) for folder in ("clean", LATIN))
    assert (latin.status, latin.stdout) == (0, clean.stdout)
    assert leoflow("run", "d.py", "--format", "json", cwd=root / LATIN).json["state"] == "success"
    assert "success" in leoflow("runs", cwd=root / LATIN).stdout


@any_bytes_in_names
def test_a_file_name_that_no_artifact_can_hold_is_refused(project, leoflow, dag):
    project({f"{LATIN}.py": dag()})
    (found,) = leoflow("compile", "--format", "json").json["diagnostics"]
    assert found["message"] == r"'caf\udce9.py' can't be written, since it is not UTF-8"
