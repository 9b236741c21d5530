"""Writes a seed's program: one piece, and a place in the DAG where its result lands.

A program holds one doubtful piece at most, so that a warning about one can't excuse another.
"""

import random
import re
from typing import NamedTuple

from generated import callbacks, changes, failures, harmless, host, questions
from generated.piece import fill, table

GENERATORS = {
    questions.question: 16,
    changes.change: 11,
    changes.later_change: 2,
    changes.held_change: 2,
    changes.passage: 6,
    callbacks.callback_builds: 10,
    callbacks.callback_writes: 5,
    failures.failure: 10,
    host.order: 7,
    host.fact: 6,
    harmless.known_value: 20,
    harmless.unknown_argument: 5,
}
LANDINGS = table(r"""
    EmptyOperator(task_id=f"t_{v}")
    with TaskGroup("g_" + v):\n    EmptyOperator(task_id="inner")
    for index, letter in enumerate(v[-12:]):\n    EmptyOperator(task_id=f"t{index}{letter}")
    if sum(v.encode()) % 2:\n    EmptyOperator(task_id="odd")
    [start, end][sum(v.encode()) % 2] >> EmptyOperator(task_id="last")
    EmptyOperator(task_id="t", retries=sum(v.encode()))
    EmptyOperator(task_id="t", pool="p_" + v)
    start >> Label("l_" + v) >> end
    dag.tags.add("t_" + v)
    second = DAG("second_" + v)
    BashOperator(task_id="t", bash_command=f"echo {v}")
    BashOperator(task_id="t", bash_command="true", env={"V": v})
    PythonOperator(task_id="t", python_callable=print, op_kwargs={"rows": [{"v": v}]})
    task(lambda given: given, task_id="t")(v)
    EmptyOperator(task_id="t", params={"v": v})
""")
DAG_BLOCK = """\
with DAG("$name", default_args={"retries": 1}) as dag:
    start = EmptyOperator(task_id="start")
    end = EmptyOperator(task_id="end")
    $body
"""
_MODULES = """
    ast botocore.utils collections configparser contextlib copy csv dataclasses datetime dotenv email.utils enum
    fnmatch functools getpass glob graphlib hashlib heapq inspect io itertools jinja2 json jsonschema linecache
    logging numbers operator os pkgutil pprint pydantic random re requests runpy shutil sqlite3 string subprocess
    sys sysconfig tempfile tenacity time types typing uuid warnings yaml
"""
# What a file gets at its top, for each of these names that it uses.
DEFINITIONS = {module.partition(".")[0]: f"import {module}" for module in _MODULES.split()} | {
    "importlib": "import importlib.machinery, importlib.metadata, importlib.util",
    "abc": "from collections import abc",
    "futures": "from concurrent import futures",
    "Path": "from pathlib import Path",
    "mi": "import more_itertools as mi",
    "np": "import numpy as np",
    "pd": "import pandas as pd",
    "sa": "import sqlalchemy as sa",
    "orm": "from sqlalchemy import orm",
    "models": "from django.db import models",
    "dispatch": "from django import dispatch",
    "functional": "from django.utils import functional",
    **{name: f"from airflow.sdk import {name}" for name in ("DAG", "Label", "TaskGroup", "chain", "task")},
    "BashOperator": "from airflow.providers.standard.operators.bash import BashOperator",
    "EmptyOperator": "from airflow.providers.standard.operators.empty import EmptyOperator",
    "PythonOperator": "from airflow.providers.standard.operators.python import PythonOperator",
    "HERE": "import pathlib\nHERE = pathlib.Path(__file__).parent",
    "slug": 'import re\ndef slug(value):\n    return re.sub("[^A-Za-z0-9]+", "_", str(value))[-60:]',
}
# What every program may read.
PROJECT = {
    "leoflow.yaml": "dependencies: [botocore, django, jsonschema, more-itertools, numpy, pandas, pydantic,\n"
    "  python-dotenv, requests, sqlalchemy, tenacity]\n",
    "stage.txt": "STAGE=prod\nREGION=eu\n",
    "stage.ini": "[main]\nstage = prod\n",
    "tables.yaml": "- orders\n- users\n",
    **{f"sql/{letter}.sql": "select 1\n" for letter in "dafcgbe"},
}


class Program(NamedTuple):
    seed: int
    kind: str
    # By name. The DAG file is the first.
    files: dict[str, str]

    @property
    def harmless(self):
        return self.kind.startswith("harmless")


def program(seed):
    rng = random.Random(seed)
    (generate,) = rng.choices(list(GENERATORS), list(GENERATORS.values()))
    piece = generate(rng)
    name, loaded = f"seed_{seed}", f"settings_{seed}"
    if not piece.in_dag and rng.random() < 0.2:
        piece = host.loaded_elsewhere(rng, piece)
    code = fill(piece.code, loaded=loaded)
    if piece.in_dag:
        source = fill(DAG_BLOCK, name=name, body=code)
    else:
        source = code + "\n" + fill(DAG_BLOCK, name=name, body=rng.choice(LANDINGS))
    files = {f"{name}.py": _with_definitions(source)}
    if piece.loaded:
        files[f"{loaded}.py"] = _with_definitions(piece.loaded + "\n")
    return Program(seed, piece.kind, files)


def _with_definitions(source):
    used = set(re.findall(r"(?<![\w.])(?<!import )\w+", source))
    lines = [definition for name, definition in DEFINITIONS.items() if name in used]
    return "\n".join(lines) + "\n\n" + source.removeprefix("pass\n")
