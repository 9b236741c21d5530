import json
import textwrap
from pathlib import Path

import jsonschema
import pytest

from compiling import compile_paths
from leoflow_compiler.core.schema import load_schema
from leoflow_compiler.project.config.model import Options

# The control plane's own schema, where a copy lies beside the repository.
THEIR_SCHEMA = Path(__file__).resolve().parents[4] / "shared/control-plane/dag-schema.json"

PRELUDE = """\
import functools, os, sys
from datetime import datetime, timedelta
from airflow import sdk
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator as Sql
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.operators.python import PythonOperator
from airflow.providers.standard.sensors.filesystem import FileSensor
from airflow.sdk import CronDataIntervalTimetable, DAG, Asset, Param, TaskGroup, literal, task, task_group
def page(context): pass
def plain(a=None, b=None): pass
@task
def pull(): return 1
@task
def load(rows): pass
"""


@pytest.fixture(scope="session")
def validated():
    """Parses a document, once every schema at hand has accepted it."""
    schemas = [load_schema("dag-1.0")]
    if THEIR_SCHEMA.exists():
        schemas.append(json.loads(THEIR_SCHEMA.read_text()))
    validators = [jsonschema.Draft202012Validator(schema) for schema in schemas]

    def parse(text):
        document = json.loads(text)
        for validator in validators:
            validator.validate(document)
        return document

    return parse


@pytest.fixture(scope="session")
def compile_cases(tmp_path_factory):
    """Compiles a project for each case at once: a DAG's body, or its arguments, or both, with settings."""

    def compile_all(cases):
        root = tmp_path_factory.mktemp("cases")
        for number, case in enumerate(cases):
            case = {"body": case} if isinstance(case, str) else case
            body = textwrap.indent(case.get("body", "pull()"), "    ")
            files = {
                "dag.py": f"{PRELUDE}with DAG('d', {case.get('dag', '')}):\n{body}\n",
                "leoflow.yaml": case.get("config", ""),
                **case.get("files", {}),
            }
            (folder := root / f"{number:03}").mkdir()
            for name, text in files.items():
                (folder / name).write_text(text)
        return compile_paths(sorted(root.glob("*/dag.py")), Options(target="leoflow-1.0")).files

    return compile_all
