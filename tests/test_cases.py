"""Mistakes that authors commonly make. The graphs are spelt out, so refreshing golden/ can't change them."""

import json
from pathlib import Path

import pytest

from compiling import compile_paths

GOLDEN = Path(__file__).resolve().parent.parent / "golden"


def tasks_of(folder):
    (artifact,) = compile_paths([folder]).artifacts
    return {task["task_id"]: task for task in json.loads(artifact.text)["tasks"]}


def edges(tasks):
    return {f"{parent}>{name}" for name, task in tasks.items() for parent in task["depends_on"]}


def error_of(case):
    compilation = compile_paths([GOLDEN / case])
    assert compilation.artifacts == []
    (error,) = [found for found in compilation.diagnostics if found.severity == "error"]
    return error


def test_python_formatting_halves_braces_as_it_does_under_airflow():
    commands = {
        name: task["args"]["bash_command"] for name, task in tasks_of(GOLDEN / "brace_collapse").items()
    }
    assert commands == {
        "fstring": "echo rye/{ ds }",
        "dot_format": "echo rye/{ ds }",
        "correct": "echo rye/{{ ds }}",
        "awk": "echo rye | awk '{ print $1 }'",
    }


def test_a_repeated_task_id_shows_both_places():
    error = error_of("duplicate_task_id")
    assert (error.rule, error.line, [note.span.line for note in error.notes]) == ("duplicate-task-id", 6, [6])
    assert "sift_rye" in error.message


def test_edges_to_a_group_depend_on_when_they_are_drawn():
    tasks = tasks_of(GOLDEN / "group_wiring")
    assert edges(tasks) == {"begin>end", "begin>returning.last", "returning.first>returning.last"}
    assert "early.late_member" in tasks


@pytest.mark.parametrize(
    ("case", "cures"),
    [("list_shift", ["cross_downstream", "chain"]), ("xcomarg_unpack", ["multiple_outputs"])],
)
def test_impossible_wiring_is_refused_with_its_cure(case, cures):
    error = error_of(case)
    assert error.rule == "invalid-wiring"
    assert [cure for cure in cures if cure not in error.help] == []


def test_a_moving_start_date_and_a_set_give_stable_bytes():
    first, second = (compile_paths([GOLDEN / "moving_start_date"]).artifacts[0].text for _ in range(2))
    assert first == second
    assert "now()" in json.loads(first)["start_date"]["$runtime"]


def test_a_removed_operator_compiles_as_its_successor_with_a_warning_that_names_it():
    folder = GOLDEN / "removed_provider_import"
    (warning,) = compile_paths([folder]).diagnostics
    assert (warning.rule, warning.severity, warning.line) == ("airflow2-removed", "warning", 3)
    assert "SQLExecuteQueryOperator" in warning.message
    task = tasks_of(folder)["count"]
    assert task["operator_class"] == "airflow.providers.common.sql.operators.sql.SQLExecuteQueryOperator"
    assert task["args"] == {"sql": "select 1", "conn_id": "postgres_default"}


def test_only_a_script_that_exists_is_inlined():
    args = {name: task["args"] for name, task in tasks_of(GOLDEN / "script_template").items()}
    assert args == {
        "bare": {"bash_command": "echo sweep.sh"},
        "spaced": {"bash_command": "echo sweep.sh "},
        "in_env": {"bash_command": "echo $NEXT", "env": {"NEXT": "sweep.sh"}},
        "real_file": {
            "bash_command": {"$file": {"path": "greet.sh", "text": "echo hello {{ task.task_id }}\n"}}
        },
    }


def test_a_sensors_two_timeouts_are_kept_apart():
    tasks = tasks_of(GOLDEN / "sensor_timeouts")
    waits = {
        name: (task["mode"], task["args"].get("timeout"), task.get("execution_timeout_seconds"))
        for name, task in tasks.items()
        if task["type"] == "airflow_sensor"
    }
    assert waits == {
        "capped": ("poke", None, 2),
        "hard": ("poke", 1, None),
        "soft": ("poke", 1, None),
        "resched": ("reschedule", 6, 2),
    }
    assert edges(tasks) == {"soft>after_soft"}


def test_an_execution_timeout_that_stands_in_for_a_sensors_timeout_is_a_conflict():
    diagnostics = compile_paths([GOLDEN / "sensor_timeouts"]).diagnostics
    capped, resched = [found for found in diagnostics if found.rule == "sensor-timeout-conflict"]
    assert "sensor `capped` after 2 seconds" in capped.message
    assert "sensor `resched` waits up to 6 seconds, not 2 seconds" in resched.message


def test_a_variable_in_the_shape_needs_the_pin_that_the_help_shows(project):
    error = error_of("toplevel_variable")
    assert error.rule == "runtime-shape"
    pin = error.help.split("`")[1].replace("...", "rye,oat")
    root = project({"dag.py": (GOLDEN / "toplevel_variable/dag.py").read_text(), "leoflow.yaml": pin})
    assert tasks_of(root).keys() == {"sift_rye", "sift_oat"}


def test_jinja_in_an_untemplated_field_stays_text():
    tasks = tasks_of(GOLDEN / "untemplated_field")
    assert tasks["in_params"]["params"] == {"day": {"default": "{{ ds }}"}}
    assert tasks["in_queue"]["args"]["queue"] == "{{ var.value.lane }}"
    assert tasks["in_queue"]["templated_fields"] == ["bash_command"]


def test_a_result_makes_an_edge_only_through_a_templated_argument():
    tasks = tasks_of(GOLDEN / "xcomarg_edges")
    assert edges(tasks) == {"folder>nested", "folder>show", "sizes>show__1"}
    assert {"in_fstring", "untemplated"} <= tasks.keys()


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("brace_collapse", [("template-invalid", '"fstring"'), ("template-invalid", '"dot_format"')]),
        ("group_wiring", [("group-wired-early", "begin >> early >> end")]),
        ("moving_start_date", [("unstable-dag", "start_date=YESTERDAY"), ("unstable-dag", '{"rye", "oat"')]),
        ("script_template", [("template-file-missing", '"bare"'), ("template-file-missing", '"in_env"')]),
        (
            "untemplated_field",
            [("template-not-rendered", '"in_params"'), ("template-not-rendered", '"in_queue"')],
        ),
        (
            "xcomarg_edges",
            [
                ("xcom-not-upstream", '"in_fstring"'),
                ("xcom-unresolved", '"untemplated"'),
                ("xcom-unresolved", 'sizes()["small"]'),
            ],
        ),
    ],
)
def test_what_loads_but_misbehaves_is_warned_of_on_its_line(case, expected):
    lines = (GOLDEN / case / "dag.py").read_text().split("\n")
    found = compile_paths([GOLDEN / case]).diagnostics
    assert [(one.rule, one.severity) for one in found] == [(rule, "warning") for rule, _ in expected]
    assert all(text in lines[one.line - 1] for one, (_, text) in zip(found, expected, strict=True))
