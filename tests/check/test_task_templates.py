"""The view of a task's templates, as the rules show it."""

from compiling import compile_paths

DAG = """\
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG
with DAG("orders"):
    BashOperator(task_id="load", bash_command="load.sh")
"""


def findings(folder):
    return [(found.rule, found.message) for found in compile_paths([str(folder)]).diagnostics]


def test_an_edit_to_an_included_file_is_seen(tmp_path):
    (tmp_path / "dag.py").write_text(DAG)
    (tmp_path / "load.sh").write_text("{% set table = 'orders' %}{% include 'a.sh' %}")
    (tmp_path / "a.sh").write_text(
        "{% include ['none.sh', 'b.sh'] %}{% if false %}{% include 'a.sh' %}{% endif %}"
    )
    message = "`bash_command` includes the template `none.sh`, and there is none"
    assert findings(tmp_path) == [("template-file-missing", message)]
    (tmp_path / "b.sh").write_text("load {{ table }}")
    assert findings(tmp_path) == []
    (tmp_path / "b.sh").write_text("load {{ tabel }}")
    assert findings(tmp_path) == [("template-invalid", "templates have no variable `tabel`")]
