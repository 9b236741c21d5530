"""Different artifacts never give "no changes", and every view can tell each difference."""

import io
import json
import re
from dataclasses import fields, replace
from pathlib import Path

import pytest

from leoflow_artifact.document import from_document
from leoflow_artifact.model import (
    Dag,
    DagDependency,
    Deadline,
    Expansion,
    Group,
    Label,
    Param,
    Schedule,
    Task,
)
from leoflow_artifact.values import TAGS
from leoflow_compiler.tools.diff import json_view, markdown_view, text_view
from leoflow_compiler.tools.diff.compare import compare
from leoflow_compiler.tools.diff.sides import Side
from leoflow_compiler.tools.report.readable import readable

PARTS = {
    Schedule: Schedule("none"),
    Param: Param(),
    Expansion: Expansion("expand", {"x": [1]}),
    Group: Group("g"),
    Label: Label("a", "b", "text"),
    Task: Task("c", "bash"),
}
OTHER = {
    "schedule": Schedule("once"),
    "time": Schedule("once"),
    "mapping": Expansion("expand", {"y": [2]}),
    "params": {"q": Param((1,))},
    "over": {"x": [2]},
    "xcom_input": {"x": ("a",)},
    "depends_on": ("a",),
    "group": "outer",
    "parent": "outer",
    "groups": (Group("other"),),
    "labels": (),
    "deadlines": (Deadline("reference", 1, "callback"),),
    "dag_dependencies": (DagDependency("trigger", "downstream", "other"),),
    "tasks": (),
    "execution_timeout_seconds": 1,
}


def built(parts):
    tasks = (Task("a", "empty"), Task("b", "empty", depends_on=("a",), mapping=parts[Expansion]), parts[Task])
    groups, params = (parts[Group], Group("outer")), {"p": parts[Param]}
    return Dag(
        "d", "d.py", parts[Schedule], params=params, groups=groups, labels=(parts[Label],), tasks=tasks
    )


def altered(part, name):
    value = getattr(part, name)
    usual = {bool: not value, int: 7, str: "other", tuple: ("other",), list: ["other"], dict: {"k": {}}}
    return replace(part, **{name: OTHER[name] if name in OTHER else usual.get(type(value), "other")})


def diff_of(old, new):
    return compare(*(Side({dag.dag_id: dag for dag in dags}) for dags in (old, new)))


def shown(view, diff):
    view.write(diff, stream := io.StringIO())
    return stream.getvalue()


@pytest.mark.parametrize(
    ("model", "name"),
    [(m, spec.name) for m in (Dag, *PARTS) for spec in fields(m) if spec.name != "migrated_from"],
)
def test_every_field_is_compared(model, name):
    old = built(PARTS)
    new = altered(old, name) if model is Dag else built(PARTS | {model: altered(PARTS[model], name)})
    diff = diff_of([old], [new])
    assert diff.changes
    assert json.loads(shown(json_view, diff))["changes"]
    assert "1 DAG changed." in shown(text_view, diff)
    assert "1 DAG changed." in shown(markdown_view, diff)


def test_order_of_tasks_in_an_edited_artifact():
    old = built(PARTS)
    (change,) = diff_of([old], [replace(old, tasks=old.tasks[::-1])]).changes
    assert (change.field, change.reordered, change.new) == (("tasks",), True, ["c", "b", "a"])


def test_golden_artifacts_are_told_without_tags():
    paths = sorted((Path(__file__).parents[3] / "golden").rglob("*.json"))
    paths = [path for path in paths if b'"schema_version": "2.1"' in path.read_bytes()]
    dags = [replace(from_document(json.loads(path.read_bytes())), dag_id="d") for path in paths]
    assert len(dags) > 10
    for old, new in zip(dags, [*dags[1:], dags[0]], strict=True):
        diff = diff_of([old], [new])
        assert "```" in shown(markdown_view, diff)
        assert not [tag for tag in TAGS if f"'{tag}'" in shown(text_view, diff)]


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ({"$timedelta": -90}, "-timedelta(minutes=1, seconds=30)"),
        ({"$tuple": [None]}, "(None,)"),
        ({"$dict": [["$gt", 1]]}, "{'$gt': 1}"),
        ({"$xcom": {"task_id": "a", "key": "n"}}, "a.output['n']"),
        ({"$runtime": "os.environ['A']"}, "os.environ['A']"),
    ],
)
def test_values_read_as_source(value, text):
    assert readable(value) == text


def dag_of(name, tasks):
    return Dag(name, f"{name}.py", Schedule("none"), tasks=tuple(tasks))


def test_a_change_in_many_dags_is_reported_once():
    old, new = ([dag_of(n, [Task("t", "bash", retries=retries)]) for n in "abc"] for retries in (1, 2))
    (change,) = diff_of(old, new).changes
    assert change.dags == {"a": ["t"], "b": ["t"], "c": ["t"]}


@pytest.mark.long
def test_a_long_chain_with_every_id_changed():
    def chain(prefix):
        for n in range(10_000):
            parents = (f"{prefix}{n - 1}",) if n else ()
            yield Task(f"{prefix}{n}", "bash", depends_on=parents, args={"bash_command": str(n)})

    diff = diff_of([dag_of("d", chain("a"))], [dag_of("d", chain("b"))])
    assert [change.kind for change in diff.changes] == ["task-renamed"] * 10_000
    assert "_Not drawn: 9970 changed tasks._" in shown(markdown_view, diff)


@pytest.mark.parametrize(("dags", "lines"), [(1, 20_000), (30, 500), (600, 5)])
def test_markdown_fits_a_comment_and_keeps_its_fences(dags, lines):
    def side(word):
        for n in range(dags):
            script = "\n".join(f"{word} {n} {line} 🙂 ```" for line in range(lines)) + "\n````\n# title"
            yield dag_of(f"d{n}", [Task("t", "bash", args={"bash_command": script})])

    text = shown(markdown_view, diff_of(side("old"), side("new")))
    assert 30_000 < len(text.encode()) < 65_536
    outside = re.sub(r"(?ms)^(`{3,})\w+\n.*?^ {0,3}\1`*$", "", text)
    assert "Cut to fit" in outside
    assert not re.search("🙂|```|# title", outside)
