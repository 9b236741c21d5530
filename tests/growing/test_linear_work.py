"""In a project of four times the size, no function of ours does much more than four times the work."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import shapes

COMMANDS = {
    "compile": ["compile", "dags"],
    "bundle": ["bundle", "dags", "--output", "../bundle"],
    "fix": ["fix", "dags"],
    # These read the artifacts that `compile` has left.
    "page": ["graph", "build", "--format", "html"],
    "text": ["graph", "build", "--dag", "large"],
    "every task changed": ["diff", "dags", "../every task changed/dags", "--format", "markdown"],
    "every task renamed": ["diff", "dags", "../every task renamed/dags", "--format", "html"],
}
# Each task is in every group around it, and each `>>` of a group looks for its last tasks, as in Airflow.
BY_NATURE_MORE = ("groups, each inside the last", "tasks after one large group")


def commands_for(folder, shape, parts, names):
    count = parts * shape.per_part
    project = shape.write(folder / "project", count)
    for edit in shapes.EDITS.keys() & names:
        shape.write(folder / edit, count, shapes.EDITS[edit])
    # Counting is slow.
    for settings in folder.glob("*/leoflow.yaml"):
        settings.write_text(settings.read_text() + "limits: {seconds: 600}\n")
    return [(str(project), [*COMMANDS[name], "--no-cache", "--sandbox", "off"]) for name in names]


def lines_executed(folder, shape, parts, names):
    """For each command, the counts by function with that many parts, and with four times as many."""
    warm_ups, small, large = (
        commands_for(folder / str(count), shape, count, names) for count in (1, parts, 4 * parts)
    )
    finished = subprocess.run(
        [sys.executable, Path(__file__).with_name("count_lines.py")],
        input=json.dumps([warm_ups, small + large]),
        env={**os.environ, "PYTHONHASHSEED": "0"},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    statuses, counts = zip(*map(json.loads, finished.stdout.splitlines()), strict=True)
    assert set(statuses) == {0}
    return list(zip(counts[: len(names)], counts[len(names) :], strict=True))


def assert_linear(folder, shape, names):
    parts = 3 if shape.per_part > 100 else 8
    for small, large in lines_executed(folder, shape, parts, names):
        assert sum(large.values()) > sum(small.values())
        # Work in the square of the size grows sixteenfold.
        assert {name: count for name, count in large.items() if count > 7 * small.get(name, 0) + 300} == {}


@pytest.mark.slow
@pytest.mark.parametrize("name", ["tasks from one table of settings", "tasks with mistakes"])
def test_compiling_is_linear(tmp_path, name):
    assert_linear(tmp_path, shapes.BY_NAME[name], ["compile"])


@pytest.mark.slow
def test_nesting_costs_no_more_than_a_visit_to_each_task_for_each_group_around_it(tmp_path):
    [(small, large)] = lines_executed(tmp_path, shapes.BY_NAME[BY_NATURE_MORE[0]], 8, ["compile"])
    assert {name: count for name, count in large.items() if count > 16 * small.get(name, 0) + 300} == {}


@pytest.mark.long
@pytest.mark.parametrize("name", [one.name for one in shapes.SHAPES if one.name not in BY_NATURE_MORE])
def test_compiling_and_drawing_are_linear(tmp_path, name):
    assert_linear(tmp_path, shapes.BY_NAME[name], ["compile", "page", "text"])


@pytest.mark.long
@pytest.mark.parametrize("name", ["tasks in nested groups", "TaskFlow functions", "linked DAGs in one file"])
def test_comparing_and_bundling_are_linear(tmp_path, name):
    assert_linear(tmp_path, shapes.BY_NAME[name], ["every task changed", "every task renamed", "bundle"])


@pytest.mark.long
def test_fixing_is_linear(tmp_path):
    assert_linear(tmp_path, shapes.TO_REWRITE, ["fix"])
