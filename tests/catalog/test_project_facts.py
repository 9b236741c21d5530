"""What a project's catalog lets the compiler know of its operators, and what an older one doesn't."""

import json

import pytest

from leoflow_compiler.catalog import Catalog, storage
from leoflow_compiler.pipeline.run import compile_paths
from leoflow_compiler.tools.catalog_builder import Distribution, build_catalog

PACKAGE = b"""
import copy
from airflow.providers.http.operators.http import HttpOperator
from airflow.sdk import BaseOperator

class Load(BaseOperator):
    template_fields = ("same",)

    def __init__(self, same=None, shallow=None, deep=None, labels=None, wait=False, **kwargs):
        super().__init__(**kwargs)
        self.same, self.shallow, self.deep = same, list(shallow or []), copy.deepcopy(deep)
        self.wait = wait
        if labels:
            labels["by"] = "acme"

    @property
    def rows(self):
        return self.output["rows"]

    def execute(self, context):
        if self.wait:
            self.defer()

class Fetch(HttpOperator): ...

class Poll(BaseOperator):
    def __init__(self, deferrable=False, background=False, **kwargs):
        super().__init__(**kwargs)
        self.deferrable, self.background = deferrable, background

    def execute(self, context):
        if self.deferrable or self.background:
            self.defer()
"""
SOURCE = """
    from acme import Fetch, Load, Poll
    from airflow.sdk import DAG

    with DAG("d"):
        value, empty, labels = [["a"]], {}, {"a": "b"}
        load = Load(task_id="load", same=value, shallow=value, deep=value)
        Fetch(task_id="fetch", headers=empty)
        value[0].append("inner")
        value.append("top")
        empty["late"] = "x"
        Load(task_id="shares", same=labels)
        Load(task_id="writes", labels=labels)
        load >> Load(task_id="waits", wait=True, same=load.rows)
        Poll(task_id="polls")
        Poll(task_id="background", background=True)
"""


@pytest.fixture
def root(project):
    root = project({"leoflow.yaml": "dependencies: [acme]\nfeatures: [deferrable]", "dag.py": SOURCE})
    (root / "leoflow-catalog").mkdir()
    acme = Distribution("acme", "1.0", {"acme/__init__.py": PACKAGE})
    build_catalog([acme], root / "leoflow-catalog", fallback=Catalog())
    return root


def compiled(root):
    (artifact,) = compile_paths([root / "dag.py"]).artifacts
    return {task["task_id"]: task for task in json.loads(artifact.text)["tasks"]}


def test_each_kind_of_copy(root):
    tasks = compiled(root)
    assert tasks["load"]["args"] == {
        "same": [["a", "inner"], "top"],
        "shallow": [["a", "inner"]],
        "deep": [["a"]],
    }
    assert tasks["fetch"]["args"] == {"headers": {}}
    assert "$runtime" in tasks["shares"]["args"]["same"]


def test_any_flag_may_turn_deferral_on(root):
    tasks = compiled(root)
    assert [name for name, task in tasks.items() if task.get("defers")] == ["background", "waits"]


def test_a_property_that_may_be_the_result_needs_its_edge(root, project, leoflow):
    project({"dag.py": SOURCE.replace("load >> ", "")})
    assert leoflow("check", "--format", "json").rules == ["opaque-structure"]


def test_so_does_any_attribute_of_a_class_outside_the_catalog(project, leoflow):
    source = """
        from acme import Load
        from airflow.providers.standard.operators.bash import BashOperator
        from airflow.sdk import DAG

        with DAG("d"):
            BashOperator(task_id="show", bash_command=Load(task_id="load").rows)
    """
    project({"leoflow.yaml": "dependencies: [acme]", "dag.py": source})
    assert "opaque-structure" in leoflow("check", "--format", "json").rules


def test_an_older_catalog_opens_and_leaves_changed_arguments_to_run_time(root):
    package, index_file = root / "leoflow-catalog/acme.json", root / "leoflow-catalog" / storage.INDEX
    records = json.loads(package.read_text())
    for record in records.values():
        for key in ("keeps", "from_setting", "defers_with", "possible_results"):
            record.pop(key, None)
    package.write_bytes(storage.render(records))
    index = json.loads(index_file.read_text())
    index["digest"] = storage.digest(index, [package.read_bytes()])
    index_file.write_bytes(storage.render(index))

    tasks = compiled(root)
    assert all("$runtime" in value for value in tasks["load"]["args"].values())
    assert tasks["load"]["from_source"]
    assert tasks["writes"]["args"] == {"labels": {"a": "b"}}
