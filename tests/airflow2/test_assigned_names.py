from compiling import compile_paths

SOURCE = """
from airflow import DAG
from airflow.models import {0}

dag = DAG("clean_" + {0}.__name__, schedule=None)
"""


def test_only_a_defined_class_is_known_by_the_name_that_imports_it(tmp_path):
    (tmp_path / "leoflow.yaml").write_text("airflow_version: 2")
    for name in ("DagRun", "XCom"):
        (tmp_path / f"{name}.py").write_text(SOURCE.format(name))
    defined, assigned = compile_paths([tmp_path]).files
    assert [artifact.dag_id for artifact in defined.artifacts] == ["clean_DagRun"]
    assert [found.rule for found in assigned.diagnostics] == ["runtime-shape"]
