"""Constructs that are easy to get wrong, each with the value that real Airflow gives."""

import json
import textwrap

import pytest

from leoflow_compiler.pipeline.run import compile_paths

PREAMBLE = """\
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, Asset, BaseOperator, TaskGroup
import looking
"""
HELPER = """
    import inspect
    import sys
    import traceback
    from pathlib import Path

    from airflow.sdk import BaseOperator

    def searched():
        return next(Path(one.filename).stem for one in inspect.stack() if "stack_" in Path(one.filename).stem)

    def ways():
        here = inspect.currentframe()
        return [
            Path(inspect.stack()[1].filename).name,
            Path(inspect.stack()[1:][0][1]).name,
            Path(here.f_back.f_code.co_filename).name,
            Path(sys._getframe(1).f_globals["__file__"]).name,
            Path(inspect.getouterframes(here)[1].filename).name,
            Path(traceback.extract_stack()[-2].filename).name,
            Path(traceback.extract_stack(limit=2)[0].filename).name,
            Path(inspect.getfile(here)).name,
            inspect.getmodule(here).__name__,
            inspect.getframeinfo(here).function,
            inspect.getframeinfo(here.f_back).code_context[0].strip(),
            str(here.f_back.f_lineno),
        ]

    class Named(BaseOperator):
        def __init__(self, **kwargs):
            super().__init__(task_id=inspect.stack()[1].function, **kwargs)
"""
URIS = {
    "postgresql://host/db/public/t": "postgres://host:5432/db/public/t",
    "postgres://me:secret@host:1/db//t/?b=1&a=2#top": "postgres://host:1/db/default/t?a=2&b=1",
    "redshift://host:/db/public/t": "redshift://host:5439/db/public/t",
    "bigquery://project/dataset/t": "bigquery://project/dataset/t",
    "S3://bucket": "s3://bucket/",
    "x-postgres://host/t": "x-postgres://host/t",
}
BAD_URIS = ["postgres://host/t", "bigquery://project.dataset.t", "s3:///key", "gs:key"]
FILES = {
    "stack_search": "with DAG(looking.searched()): EmptyOperator(task_id='t')",
    "stack_count": """
        found = looking.ways()
        with DAG("counted", description=" | ".join(found)): EmptyOperator(task_id="t")
    """,
    "stack_across_airflow": "with DAG('across'): looking.Named()",
    "asset_uris": f"with DAG('uris'): EmptyOperator(task_id='t', outlets=[Asset(uri) for uri in {list(URIS)}])",
    **{f"bad_uri_{at}": f"DAG('bad_{at}', schedule=[Asset({uri!r})])" for at, uri in enumerate(BAD_URIS)},
    "uri_of_parts": """
        import os
        with DAG("parts", schedule=[Asset(name="a", uri=(os.getenv("PLACE", "x"), "y"))]): ...
    """,
    "folder_named_like_a_package": """
        from boto3.session import Session
        from kubernetes.client import models
        with DAG("shadowed"): EmptyOperator(task_id="t")
    """,
    "group_params": """
        class Mixin: ...
        class MixinFirst(Mixin, EmptyOperator): ...
        class MixinLast(EmptyOperator, Mixin): ...
        class Forwards(BaseOperator):
            def __init__(self, **kwargs): super().__init__(**kwargs)
        with DAG("params", params={"a": 1}), TaskGroup("g", default_args={"params": {"b": 2}}):
            for kind in (MixinFirst, MixinLast, Forwards):
                kind(task_id=kind.__name__)
    """,
    "group_params_unknown": """
        from airflow.providers.standard.operators.smooth import SmoothOperator
        with DAG("smooth", params={"a": 1}), TaskGroup("g", default_args={"params": {"b": 2}}):
            SmoothOperator(task_id="t")
    """,
}


@pytest.fixture
def root(project):
    files = {f"{name}.py": PREAMBLE + textwrap.dedent(body) for name, body in FILES.items()}
    files |= {"looking.py": HELPER, "kubernetes/__init__.py": "", "boto3/buckets.py": ""}
    return project({"leoflow.yaml": "connectors: [postgres, aws, google]", **files})


def compiled(file):
    (artifact,) = compile_paths([file]).artifacts
    return json.loads(artifact.text)


def test_airflow_agrees(root, leoflow, airflow_python, airflow_env):
    files = leoflow("verify", "--format", "json", "--python", airflow_python, env=airflow_env).json["files"]
    others = {
        file["file"]: (file["outcome"], [error.split(": ")[1] for error in file["errors"]])
        for file in files
        if file["outcome"] not in ("equal", "no-dag")
    }
    assert others == {
        **{f"bad_uri_{at}.py": ("unloadable", ["invalid-argument"]) for at in range(len(BAD_URIS))},
        "group_params_unknown.py": ("refused", ["unsupported-value"]),
        "stack_across_airflow.py": ("refused", ["runtime-shape"]),
    }
    assert sum(file["outcome"] == "equal" for file in files) == len(FILES) - len(others)


def test_the_stack_holds_the_projects_frames(root):
    assert compiled(root / "stack_search.py")["dag_id"] == "stack_search"
    assert compiled(root / "stack_count.py")["description"].split(" | ") == [
        *["stack_count.py"] * 7,
        *["looking.py", "looking", "ways", "found = looking.ways()", "5"],
    ]


def test_a_declared_provider_refines_its_asset_uris(root):
    (task,) = compiled(root / "asset_uris.py")["tasks"]
    assert {one["$asset"]["name"]: one["$asset"]["uri"] for one in task["args"]["outlets"]} == URIS


def test_without_its_provider_a_scheme_has_no_rules(project):
    root = project(
        {"dag.py": "from airflow.sdk import DAG, Asset\nd = DAG('d', schedule=Asset('mysql://h/t'))"}
    )
    assert compiled(root / "dag.py")["schedule"]["assets"]["$asset"]["uri"] == "mysql://h/t"


def test_a_groups_default_params_need_a_second_constructor(root):
    tasks = compiled(root / "group_params.py")["tasks"]
    assert [task["task_id"] for task in tasks if "b" in task.get("params", {})] == [
        "g.Forwards",
        "g.MixinFirst",
    ]


def test_a_property_that_gives_the_tasks_result_makes_an_edge(project):
    source = """
        from airflow.providers.yandex.operators import dataproc
        from airflow.sdk import DAG

        with DAG("d"):
            create = dataproc.DataprocCreateClusterOperator(task_id="create")
            dataproc.DataprocDeleteClusterOperator(task_id="delete", cluster_id=create.cluster_id)
    """
    root = project({"leoflow.yaml": "dependencies: [apache-airflow-providers-yandex]", "dag.py": source})
    _, delete = compiled(root / "dag.py")["tasks"]
    assert delete["depends_on"] == ["create"]
    assert delete["args"]["cluster_id"] == {"$xcom": {"task_id": "create", "key": "return_value"}}
