"""`fix` and `init` go by the project's own catalog."""

import pytest
import yaml

from leoflow_compiler.catalog import Catalog
from leoflow_compiler.project.config.model import Options
from leoflow_compiler.tools.catalog_builder import Distribution, build_catalog
from leoflow_compiler.tools.fix.run import fix_paths
from leoflow_compiler.tools.init.proposal import propose

PACKAGE = b"""
from airflow.sdk import BaseOperator

class Load(BaseOperator): ...
"""
SOURCE = """
    from acme import Load
    from airflow.sdk import DAG

    def unused():
        return Load(task_id="limited", task_concurrency=1)

    with DAG("d"):
        Load(task_id="load")
"""


@pytest.fixture
def root(project):
    root = project({"dag.py": SOURCE})
    (root / "leoflow-catalog").mkdir()
    acme = Distribution("acme", "1.0", {"acme/__init__.py": PACKAGE})
    build_catalog([acme], root / "leoflow-catalog", fallback=Catalog())
    return root


def test_fix_renames_an_argument_of_an_operator_that_only_the_project_knows(root, project):
    project({"leoflow.yaml": "dependencies: [acme]"})
    (rewrite,) = fix_paths([str(root)], Options()).rewrites
    assert rewrite.new == rewrite.old.replace(b"task_concurrency", b"max_active_tis_per_dag")


def test_init_declares_a_package_that_only_the_project_knows(root):
    proposal = propose(str(root), lambda done, total: None)
    assert yaml.safe_load(proposal.text())["dependencies"] == ["acme"]
    assert not proposal.compilation.failed
