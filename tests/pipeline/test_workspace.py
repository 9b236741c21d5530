"""One workspace, kept across compiles, gives what a new one would."""

import json
import shutil
import time

import psutil
import pytest

from leoflow_compiler.catalog import Catalog
from leoflow_compiler.core.diagnostics import UsageError
from leoflow_compiler.pipeline.workspace import Workspace
from leoflow_compiler.tools.catalog_builder import Distribution, build_catalog
from sources import dag_source

NAMED_BY_HELPER = "from airflow.sdk import DAG\nfrom names import NAME\ndag = DAG(NAME)"


@pytest.fixture
def workspace():
    with Workspace() as workspace:
        yield workspace


def ids(compilation):
    return [artifact.dag_id for artifact in compilation.artifacts]


def rules(compilation):
    return [found.rule for found in compilation.diagnostics]


def test_a_changed_helper_is_seen(workspace, project):
    root = project({"dag.py": NAMED_BY_HELPER, "names.py": "NAME = 'a'"})
    assert ids(workspace.compile([root])) == ["a"]
    project({"names.py": "NAME = 'b'"})
    assert ids(workspace.compile([root])) == ["b"]


def test_changed_declarations_are_seen(workspace, project):
    source = dag_source("a", top="from airflow.providers.amazon.aws.hooks.s3 import S3Hook")
    root = project({"dag.py": source, "leoflow.yaml": ""})
    assert rules(workspace.compile([root])) == ["undeclared-provider"]
    project({"leoflow.yaml": "connectors: [aws]"})
    assert rules(workspace.compile([root])) == []


def test_a_changed_pin_file_is_seen(workspace, project):
    source = """
        import os
        from airflow.sdk import DAG
        dag = DAG("d", schedule=None)
        if os.environ["STAGE"] == "a":
            other = DAG("other")
    """
    root = project({"dag.py": source, "leoflow.yaml": "compile: {env_file: pins}", "pins": "STAGE=a"})
    assert ids(workspace.compile([root])) == ["d", "other"]
    project({"pins": "STAGE=b"})
    assert ids(workspace.compile([root])) == ["d"]


def test_a_rebuilt_catalog_is_seen(workspace, project):
    source = """
        from acme import Load
        from airflow.sdk import DAG
        with DAG("d"):
            Load(task_id="load", table="t")
    """
    root = project({"dag.py": source, "leoflow.yaml": "dependencies: [acme]"})
    folder = root / "leoflow-catalog"
    for parameter, expected in [("table", []), ("other", ["unknown-argument"]), ("table", [])]:
        package = (
            "from airflow.sdk import BaseOperator\nclass Load(BaseOperator):\n"
            f"    def __init__(self, {parameter}=None, **kwargs):\n        super().__init__(**kwargs)\n"
        )
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        acme = Distribution("acme", "1.0", {"acme/__init__.py": package.encode()})
        build_catalog([acme], folder, fallback=Catalog())
        assert rules(workspace.compile([root])) == expected


def test_unsaved_text_counts_until_it_is_dropped(workspace, project):
    root = project({"dag.py": NAMED_BY_HELPER, "real.py": "NAME = 'saved'"})
    (root / "names.py").symlink_to("real.py")
    assert ids(workspace.compile([root])) == ["saved"]
    workspace.set_unsaved(root / "real.py", b"NAME = 'unsaved'")
    assert ids(workspace.compile([root])) == ["unsaved"]
    workspace.drop_unsaved(root / "real.py")
    assert ids(workspace.compile([root])) == ["saved"]


def test_an_abandoned_compile_leaves_no_replies_behind(workspace, project):
    root = project({f"dag_{number}.py": dag_source(f"dag_{number}") for number in range(9)})

    def cancel(done, total):
        raise UsageError("cancelled")

    with pytest.raises(UsageError):
        workspace.compile([root], on_progress=cancel)
    for result in workspace.compile([root]).files:
        (artifact,) = result.artifacts
        assert result.file.endswith(json.loads(artifact.text)["dag_id"] + ".py")


def test_a_worker_that_ended_while_idle_fails_no_file(project):
    root = project({"a.py": dag_source("a")})
    before = set(psutil.Process().children())
    with Workspace() as workspace:
        (worker,) = set(psutil.Process().children()) - before
        worker.kill()
        while worker.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.01)
        assert ids(workspace.compile([root])) == ["a"]
