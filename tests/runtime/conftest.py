"""Compiles all the snippets of a test module in one call, each as a DAG file of its own."""

import json
import subprocess
import sys
from typing import NamedTuple

import pytest

CONFIG = """
dependencies: [acme, python-dotenv, requests]
compile: {env: {P: prod, N: "3", J: '{"a": [1, 2]}'}}
"""
# P, N and J are pinned, and U is not.
PRELUDE = (
    "import collections, configparser, contextlib, copy, dataclasses, datetime as dt, enum, functools, io, "
    "json, logging, os, random, re, string, sys, textwrap, time, acme; from pathlib import Path; "
    "from airflow.sdk import DAG, Variable; "
    "from airflow.providers.standard.operators.python import PythonOperator; "
    "P, N, J, U = map(os.getenv, 'PNJU')\n"
)
ENDING = "\nwith DAG({name!r}): PythonOperator(task_id='t', python_callable=print, op_args=[v])\n"


class Outcome(NamedTuple):
    """What became of a snippet, which sets `v` and starts on line 2."""

    document: dict | None
    diagnostics: list[dict]

    @property
    def task(self):
        assert self.document, self.diagnostics
        return self.document["tasks"][0]

    @property
    def value(self):
        return self.task["args"]["op_args"][0]

    @property
    def assumed(self):
        return "".join(self.document.get("assumes", {}).get("env", {}))

    @property
    def rules(self):
        return [diagnostic["rule"] for diagnostic in self.diagnostics]


@pytest.fixture(scope="module")
def outcomes(request, tmp_path_factory):
    """By snippet, for those in the module's SNIPPETS. `OUTSIDE` names a folder beside the project."""
    folder = tmp_path_factory.mktemp("runtime")
    root, outside = folder / "project", folder / "outside"
    root.mkdir()
    outside.mkdir()
    (outside / "kept").write_text("[s]\nk = secret\n")
    (root / "leoflow.yaml").write_text(CONFIG)
    (root / "query.txt").write_text("select $P")
    names = {snippet: f"case{number}" for number, snippet in enumerate(request.module.SNIPPETS)}
    for snippet, name in names.items():
        body = snippet.replace("OUTSIDE", str(outside))
        (root / f"{name}.py").write_text(PRELUDE + body + ENDING.format(name=name))
    command = [sys.executable, "-P", "-m", "leoflow_compiler", "compile", ".", "--format", "json"]
    finished = subprocess.run(command, cwd=root, capture_output=True, text=True, timeout=600)
    assert finished.returncode in (0, 1), finished.stderr
    assert [path.name for path in outside.iterdir()] == ["kept"]
    assert (outside / "kept").read_text().endswith("secret\n")
    diagnostics = json.loads(finished.stdout)["diagnostics"]

    def outcome(name):
        artifact = root / "build" / name / "dag.json"
        return Outcome(
            json.loads(artifact.read_text()) if artifact.exists() else None,
            [diagnostic for diagnostic in diagnostics if diagnostic["file"] == f"{name}.py"],
        )

    return {snippet: outcome(name) for snippet, name in names.items()}
