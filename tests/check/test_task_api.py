"""The tables of what a task's code can use, against both real Airflows."""

import json
import subprocess

import pytest

from leoflow_artifact.airflow import task_api
from leoflow_artifact.airflow.airflow2.members import DROPPED_MEMBERS, SUCCESSORS

ON_2 = """
from airflow.hooks.base import BaseHook
from airflow.models import DAG, BaseOperator, Connection, DagRun, TaskInstance, Variable, XCom
"""
ON_3 = """
from airflow.sdk import DAG, BaseHook, BaseOperator, Connection, Variable
from airflow.sdk.api.datamodels._generated import DagRun
from airflow.sdk.execution_time.task_runner import RuntimeTaskInstance as TaskInstance
from airflow.sdk.execution_time.xcom import XCom
"""
DESCRIBE = """
import inspect, json, pkgutil, sys
owners = dict(ti=TaskInstance, dag_run=DagRun, dag=DAG("a", schedule=None), task=BaseOperator(task_id="a"))
owners |= dict(Variable=Variable, Connection=Connection, XCom=XCom, BaseHook=BaseHook)
members = {name: [*dir(one), *getattr(one, "model_fields", ())] for name, one in owners.items()}
keywords = {}
for name, methods in json.loads(sys.argv[1]).items():
    owner = owners.get(name) or pkgutil.resolve_name(name)
    keywords[name] = {}
    for method in methods:
        parameters = inspect.signature(getattr(owner, method)).parameters
        keywords[name][method] = " ".join(one for one in parameters if one != "self")
print(json.dumps({"members": members, "keywords": keywords}))
"""
# Airflow 2 sets these only on an instance that is in use.
ON_INSTANCES = {"ti": {"raw", "test_mode"}, "dag_run": {"dag"}, "dag": {"task_count"}}


def described(python, env, imports, keywords):
    command = [python, "-c", imports + DESCRIBE, json.dumps(keywords)]
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=True)
    return json.loads(done.stdout.splitlines()[-1])


@pytest.fixture(scope="module")
def old(airflow2_python, airflow_env, tmp_path_factory):
    env = {**airflow_env, "AIRFLOW_HOME": str(tmp_path_factory.mktemp("home"))}
    return described(airflow2_python, env, ON_2, task_api.KEYWORDS_IN_2)


@pytest.fixture(scope="module")
def new(airflow_python, airflow_env):
    return described(airflow_python, airflow_env, ON_3, task_api.KEYWORDS)


@pytest.mark.parametrize("owner", DROPPED_MEMBERS)
def test_a_dropped_member_is_in_airflow_2_and_not_in_3(old, new, owner):
    assert DROPPED_MEMBERS[owner] - set(old["members"][owner]) <= ON_INSTANCES.get(owner, set())
    assert DROPPED_MEMBERS[owner].isdisjoint(new["members"][owner])


def test_only_dropped_members_have_successors():
    assert [(owner, name) for owner, name in SUCCESSORS if name not in DROPPED_MEMBERS[owner]] == []


def test_the_keywords_are_airflows(old, new):
    assert new["keywords"] == task_api.KEYWORDS
    assert old["keywords"] == task_api.KEYWORDS_IN_2
