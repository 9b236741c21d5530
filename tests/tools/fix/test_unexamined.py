"""`fix` lists what no compiled task reaches, and rewrites the template files that one does."""

from pathlib import Path

import pytest

from leoflow_compiler.project.config.model import Options
from leoflow_compiler.tools.fix import parsing
from leoflow_compiler.tools.fix.files import write
from leoflow_compiler.tools.fix.run import fix_paths
from sources import write_files

HEAD = """\
import os
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.python import PythonOperator
from airflow.sdk import DAG, BaseOperator
"""
# Each line that ends in `# left` must be listed, and no other.
UNTAKEN = """
def report(execution_date, **kwargs):  # left
    print(kwargs["next_ds"])  # left
    print(kwargs["dag_run"].external_trigger)  # left
    print(kwargs["ti"].xcom_pull(key="rows"))  # left
    print(os.environ["AIRFLOW_CTX_EXECUTION_DATE"])  # left
    print(kwargs.get("logical_date") or kwargs.get("execution_date"))
    from airflow.models import DagRun
    return DagRun.find(dag_id="a")  # left
def label(execution_date):
    return str(execution_date)
def in_a_list(**kwargs):
    label(1)
    for context in [kwargs]:
        print(context["prev_ds"])  # left
class Push(BaseOperator):
    def execute(self, context):
        self.xcom_push(context, "rows", 1)  # left
with DAG("untaken", schedule=None):
    PythonOperator(task_id="a", python_callable=in_a_list)
    if os.getenv("STAGE") == "prod":
        PythonOperator(task_id="b", python_callable=report)
        Push(task_id="c")
        BashOperator(task_id="d", bash_command=f"echo {os.sep} {{{{ prev_ds }}}}")  # left
        BashOperator(task_id="e", bash_command="{% raw %}{{ prev_ds }}{% endraw %}")
        BashOperator(task_id="f", bash_command="scripts/prod.sh")
"""
TAKEN = """
with DAG("taken", schedule=None):
    BashOperator(task_id="a", bash_command="scripts/outer.sh")
    BashOperator(task_id="b", bash_command=f"echo {os.sep} {{{{ execution_date }}}}")
"""
FILES = {
    "leoflow.yaml": "{}",
    "untaken.py": HEAD + UNTAKEN,
    "taken.py": HEAD + TAKEN,
    "scripts/outer.sh": b'\xef\xbb\xbfecho {{ execution_date }} execution_date\r\n{% include "scripts/inner.sh" %}\r\n',
    "scripts/inner.sh": "echo {{ yesterday_ds }}\necho {{ next_ds }}\n",
    "scripts/prod.sh": "true\necho {{ prev_ds }}\n",
    "scripts/unused.sh": "echo {{ prev_ds }}\n",
}


@pytest.fixture(scope="module")
def fixed(tmp_path_factory):
    root = write_files(tmp_path_factory.mktemp("unexamined"), FILES)
    parsed = []
    read_into = parsing.read_into

    def noting(syntax, code, start):
        parsed.append(code)
        read_into(syntax, code, start)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(parsing, "read_into", noting)
        patch.delattr(parsing, "scopes_in")
        outcome = fix_paths([str(root)], Options())
    for rewrite in outcome.rewrites:
        write(rewrite)
    return root, outcome.left, parsed


def listed_in(left, name):
    return [found for found in left if Path(found.file).name == name]


def test_code_that_no_task_reaches_is_listed(fixed):
    lines = FILES["untaken.py"].splitlines()
    marked = [number for number, line in enumerate(lines, 1) if line.endswith("# left")]
    assert [found.line for found in listed_in(fixed[1], "untaken.py")] == marked


def test_only_a_template_file_that_code_names_is_listed(fixed):
    assert [found.line for found in listed_in(fixed[1], "prod.sh")] == [2]
    assert listed_in(fixed[1], "unused.sh") == []


def test_templates_are_rewritten_in_files_and_f_strings(fixed):
    root, left, _ = fixed
    outer = FILES["scripts/outer.sh"].replace(b"{{ execution_date", b"{{ logical_date")
    assert (root / "scripts/outer.sh").read_bytes() == outer
    assert (root / "scripts/inner.sh").read_text() == "echo {{ macros.ds_add(ds, -1) }}\necho {{ next_ds }}\n"
    assert "{os.sep} {{{{ logical_date }}}}" in (root / "taken.py").read_text()
    assert [found.subjects[0].name for found in listed_in(left, "taken.py")] == ["next_ds"]


def test_libcst_parses_only_what_is_edited_and_resolves_no_scopes(fixed):
    assert fixed[2] == ['(f"echo {os.sep} {{{{ execution_date }}}}")']


def test_a_file_stays_if_its_includer_defines_the_new_name(tmp_path):
    outer = '{% set logical_date = 1 %}{% include "scripts/inner.sh" %}'
    files = {
        "taken.py": FILES["taken.py"],
        "scripts/outer.sh": outer,
        "scripts/inner.sh": "{{ execution_date }}",
    }
    outcome = fix_paths([str(write_files(tmp_path, files))], Options())
    assert [Path(rewrite.path).name for rewrite in outcome.rewrites] == ["taken.py"]
    assert [found.subjects[0].name for found in outcome.left] == ["execution_date"]
