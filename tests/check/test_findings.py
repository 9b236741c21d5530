"""Where the warnings about templates, results and defaults point, and how often."""

import textwrap
from collections import Counter
from pathlib import Path

from compiling import compile_paths
from leoflow_artifact.model import Dag, Schedule, Task
from leoflow_compiler.analysis.ancestry import Ancestry

HEAD = """\
import os
from datetime import datetime
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, TaskGroup, task
"""


def check(project, source, **files):
    return compile_paths([project({"dag.py": HEAD + textwrap.dedent(source), **files})]).diagnostics


def written(found):
    line = Path(found.file).read_text().split("\n")[found.line - 1]
    return line[found.column - 1 : found.span.end_column - 1]


def test_a_loop_gives_one_finding_for_each_place(project):
    source = """
        for name in "ab":
            with DAG(name, default_args={"retrys": 1, "start_date": datetime.now()}) as globals()[name]:
                first = BashOperator(task_id="first", bash_command="true")
                for n in range(50):
                    group = TaskGroup(f"g{n}")
                    first >> group
                    BashOperator(task_id="a", task_group=group, bash_command=f"{n}.sh")
                    BashOperator(task_id=f"b{n}", bash_command="{{ day%d }}" % n, queue="{{ ds }}")
                    BashOperator(task_id=f"c{n}", bash_command=f"{first.output}", env={"A": first.output["k"]})
                    BashOperator(task_id=f"d{n}", bash_command=f"{first.output}")
                    BashOperator(task_id=f"e{n}", bash_command="{{ ti.xcom_pull('x%d') }}" % n)
    """
    counts = Counter(found.rule for found in check(project, source))
    assert len(counts) == 9
    assert set(counts.values()) == {1}


def test_run_time_values_fire_nothing(project):
    source = """
        NAME = os.environ["NAME"]
        with DAG("orders", start_date=datetime.fromisoformat(os.environ["START"])):
            BashOperator(task_id="a", bash_command=NAME + ".sh", queue="{{ ds }}" + NAME)
            BashOperator(task_id="b", bash_command="{{ ti.xcom_pull('" + NAME + "') }} {{ day")
    """
    assert check(project, source) == []


def test_a_missing_prefix_is_that_of_the_readers_group(project):
    source = """
        with DAG("orders"):
            with TaskGroup("eu"):
                BashOperator(task_id="export", bash_command="true")
            with TaskGroup("us"):
                BashOperator(task_id="export", bash_command="true")
                BashOperator(task_id="load", bash_command="{{ ti.xcom_pull('export') }}")
    """
    (found,) = check(project, source)
    assert "`us.export`" in found.help


def test_default_args_are_pointed_at_wherever_they_are_given(project):
    source = """
        with DAG("orders", default_args={"catchup": True}):
            with TaskGroup("eu", default_args={"retry_dealy": 5}):
                BashOperator(task_id="a", bash_command="true", default_args={"append_envs": True})
        shared = {"catchup": False}
        refunds = DAG("refunds", default_args=shared, catchup=shared["catchup"])
    """
    assert [(written(found), found.help) for found in check(project, source)] == [
        ('"catchup": True', "give it as `DAG(catchup=...)`"),
        ('"retry_dealy": 5', "did you mean `retry_delay`?"),
        ('"append_envs": True', "did you mean `append_env`?"),
    ]


def test_a_fault_in_a_template_file_shows_its_line(project):
    source = 'with DAG("orders"):\n    BashOperator(task_id="a", bash_command="load.sh")\n'
    (found,) = check(project, source, **{"load.sh": "set -e\nload {{ ds_no_dash }}\n"})
    assert found.help == "did you mean `ds_nodash`?"
    assert [(Path(note.span.file).name, note.span.line) for note in found.notes] == [("load.sh", 2)]


def test_ancestry_follows_a_chain_far_deeper_than_the_stack():
    tasks = tuple(Task(str(n), "empty", depends_on=(str(n - 1),) if n else ()) for n in range(10_000))
    ancestry = Ancestry(Dag("chain", "dag.py", Schedule("none"), tasks=tasks), ["0", "5", "9999"])
    assert ancestry.is_upstream("0", "9999")
    assert not ancestry.is_upstream("9999", "0")
    assert not ancestry.is_upstream("5", "5")
