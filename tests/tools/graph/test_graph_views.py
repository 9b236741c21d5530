import re

import pytest

from leoflow_artifact.model import Dag, Label, Schedule, Task
from leoflow_compiler.tools.graph import dot_view, mermaid_view, text_view
from leoflow_compiler.tools.graph.picture import picture_of

SOURCE = """
    from airflow.sdk import DAG, Label, TaskGroup, task
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.providers.standard.sensors.filesystem import FileSensor

    @task
    def copy(table): pass

    with DAG("orders"):
        up, down = EmptyOperator(task_id="up"), EmptyOperator(task_id="down")
        wait = FileSensor(task_id="wait", filepath="x", mode="reschedule", timeout=60)
        with TaskGroup("load") as load:
            copy.expand(table=["a"])
            EmptyOperator(task_id="end")
        up >> wait >> Label("found") >> load >> down.as_teardown(setups=up)
"""
AWKWARD = 'end "q" [bold]x[/] <b>&amp; `t` #35; %% \\N \x1b[31m\n**a** __b__ direction TB'
SPELT_OUT = AWKWARD.replace("\x1b", "\\x1b").replace("\n", "\\n")


def drawn(view, parents, labels=()):
    tasks = tuple(Task(name, "empty", depends_on=tuple(held)) for name, held in parents.items())
    return view.render(picture_of(Dag("d", "d.py", Schedule("none"), labels=labels, tasks=tasks)))


def awkward(view):
    return drawn(view, {"end": [], "b": ["end"]}, (Label("end", "b", AWKWARD),))


def test_the_terminal(project, leoflow):
    project({"d.py": SOURCE})
    assert leoflow("graph", "d.py", "--feature", "dynamic-mapping").stdout.splitlines() == [
        "DAG orders",
        "▲      up  (EmptyOperator, setup)",
        "├─○    wait  (FileSensor, reschedule sensor)",
        "│ │    [load]",
        '│ ├─●    load.copy  (@task, mapped over table)  ← wait "found"',
        "├─│─╯",
        '│ ●      load.end  (EmptyOperator)  ← wait "found"',
        "├─╯",
        "▼      down  (EmptyOperator, teardown)",
    ]


def test_choosing_a_dag(project, leoflow):
    project({"d.py": "from airflow.sdk import DAG\na, b = DAG('one'), DAG('two')", "e.py": "airflow.dag"})
    assert "pick one with --dag: one, two" in leoflow("graph", ".").stderr
    assert "did you mean `two`?" in leoflow("graph", "d.py", "--dag", "twoo").stderr
    assert leoflow("graph", ".", "--dag", "two")[:2] == (0, "DAG two\n")
    assert leoflow("graph", "e.py")[:2] == (1, "")


def test_text_stays_text_in_the_terminal():
    assert awkward(text_view).endswith(f'← end "{SPELT_OUT}"\n')


def test_text_stays_text_in_mermaid():
    (label,) = re.findall(r't0 -->\|"(.*)"\| t1', awkward(mermaid_view))
    assert re.fullmatch(r"([a-zA-Z0-9 ]|#\d+;)+", label)
    assert "direction TB" not in label
    assert re.sub(r"#(\d+);", lambda found: chr(int(found[1])), label) == SPELT_OUT


def test_text_stays_text_in_dot():
    (label,) = re.findall(r't0 -> t1 \[label="((?:[^"\\]|\\["\\])*)"\]', awkward(dot_view))
    assert re.sub(r"\\(.)", r"\1", label).replace("&amp;", "&") == SPELT_OUT


def test_too_many_lanes_become_names():
    parents = {f"a{n}": [] for n in range(20)} | {
        f"b{n}": [f"a{n}", "a19"][: 1 + (n < 19)] for n in range(20)
    }
    assert "●  b3  (empty)  ← a3, a19\n" in drawn(text_view, parents)


@pytest.mark.parametrize("view", [text_view, mermaid_view, dot_view])
def test_a_long_chain_and_a_wide_fan(view):
    chain = {f"c{n}": [f"c{n - 1}"] * bool(n) for n in range(5000)}
    fan = {f"f{n}": ["c4999"] for n in range(5000)}
    text = drawn(view, chain | fan | {"last": list(fan)})
    assert len(set(re.findall(r"\b[cf]\d+\b", text))) == (501 if view is mermaid_view else 10_000)
    assert max(map(len, text.splitlines())) < 80
