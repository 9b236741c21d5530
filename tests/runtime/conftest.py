"""Compiles all the snippets of a test module in one call, each as a DAG file of its own."""

import json
from pathlib import Path
from typing import NamedTuple

import pytest

from compiling import compile_paths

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
    results = {Path(result.file).stem: result for result in compile_paths([root]).files}
    assert [path.name for path in outside.iterdir()] == ["kept"]
    assert (outside / "kept").read_text().endswith("secret\n")

    def outcome(result):
        # A report would show a cause that several snippets share only once.
        diagnostics = [vars(found) | {"line": found.line} for found in result.diagnostics]
        return Outcome(json.loads(result.artifacts[0].text) if result.artifacts else None, diagnostics)

    return {snippet: outcome(results[name]) for snippet, name in names.items()}
