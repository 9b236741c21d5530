"""Completion and hover of operators, however their class is reached."""

import pytest
from pygls.workspace import PositionCodec

from leoflow_compiler.catalog import Catalog
from leoflow_compiler.project.config.model import Config
from leoflow_compiler.tools.lsp import operators
from leoflow_compiler.tools.lsp.classes import Classes
from leoflow_compiler.tools.lsp.cursor import Cursor
from leoflow_compiler.tools.lsp.text import Text, saved_source

CATALOG = Catalog()
PACKAGE = "airflow.providers.standard.operators"
FILES = {
    "plugins/ours/__init__.py": "from .shell import Report\nfrom . import loop\n",
    "plugins/ours/loop.py": "from ours.loop import Endless\n",
    "plugins/ours/mixins.py": """
        class Audited:
            def __init__(self, *, auditor="ops", **kwargs):
                super().__init__(**kwargs)
    """,
    "plugins/ours/shell.py": f"""
        import {PACKAGE}.bash as bash
        from .mixins import Audited

        class Report(
            Audited, bash.BashOperator
        ):
            '''Makes one.'''
            template_fields: tuple = (*bash.BashOperator.template_fields, "day")

            def __init__(self, day, *, pages: int = 2 * 3, **kwargs):
                kwargs.setdefault("retries", 4)
                super().__init__(bash_command="report", pool="reports", **kwargs)

        half_typed(
    """,
}


@pytest.fixture
def at_end(tmp_path, project):
    project(FILES)
    file = str(tmp_path / "dags/dag.py")

    def place(source):
        def read(path):
            return source if path == file else saved_source(path)

        classes = Classes(file, Config(str(tmp_path)), CATALOG, [], read)
        return Text(file, source, PositionCodec()), Cursor(source, len(source)), classes

    return place


def details(place):
    return {item.label: item.detail for item in operators.completions(*place)}


@pytest.mark.parametrize(
    "source",
    [
        f"import os, {PACKAGE}.bash as b\nb.BashOperator(",
        f"import {PACKAGE}.bash\n{PACKAGE}.bash.BashOperator(",
        f"from {PACKAGE} import bash as b\nb.BashOperator(",
        f"from {PACKAGE}.bash import \\\r\n  BashOperator as B\r\nB(",
        f"from {PACKAGE}.bash import *\nShell = BashOperator\nShell(",
        f"from {PACKAGE}.bash import BashOperator\nBashOperator.partial(task_id=f(1)).expand(",
        "from airflow.operators.bash import BashOperator\nBashOperator(",
    ],
)
def test_a_class_of_the_catalog(at_end, source):
    assert details(at_end(source))["bash_command="] == "required, templated"


def test_a_class_in_a_module(at_end):
    source = f"import {PACKAGE}.bash as b\nb.Bash"
    assert details(at_end(source)).keys() == {"BashOperator"}
    assert "- `bash_command`: required, templated" in operators.hover(*at_end(source + "Operator")[1:])


@pytest.mark.parametrize("source", ["from ours import Report\nReport(", "import ours.shell as s\ns.Report("])
def test_a_subclass_has_its_own_and_its_inherited_arguments(at_end, source):
    found = details(at_end(source))
    assert found["day="] == "required, templated"
    assert found["pages="] == "default 2 * 3"
    assert found["retries="] == "default 4"
    assert found["auditor="] == "default 'ops'"
    assert found["env="] == "default None, templated"
    assert found["task_id="] == "required"
    assert found.keys().isdisjoint({"bash_command=", "pool=", "self="})


@pytest.mark.parametrize("module", ["airflow.sdk", "airflow.models", "airflow.models.baseoperator"])
def test_a_subclass_in_the_half_typed_file(at_end, module):
    source = f"""\
from {module} import BaseOperator
if True:
    class Mine(BaseOperator):
        def __init__(self, table, **kwargs): ...
Mine("""
    assert {"table=", "task_id="} <= details(at_end(source)).keys()


@pytest.mark.parametrize(
    "source", ["from ours.mixins import Audited\nAudited(", "import ours\nours.loop.Endless("]
)
def test_what_is_no_operator_is_left_to_other_servers(at_end, source):
    assert details(at_end(source)) == {}
