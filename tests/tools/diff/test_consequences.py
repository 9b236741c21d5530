"""What follows from a change, and how a new DAG is shown."""

import datetime as dt
from dataclasses import replace

import pytest

from leoflow_artifact.model import Dag, DagDependency, Schedule, Task
from leoflow_compiler.tools.diff.compare import compare
from leoflow_compiler.tools.diff.outline import sections, what_follows
from leoflow_compiler.tools.diff.run_times import next_runs, runs_due
from leoflow_compiler.tools.diff.sides import Side

NOW = dt.datetime(2026, 3, 27, 12, tzinfo=dt.UTC)
START = "2026-03-01T00:00:00+00:00"
LOAD = Task("load", "bash", "a.BashOperator", args={"bash_command": "load"})
DAY = {"$timedelta": 86400}


def cron(expression, **more):
    return Schedule("cron", expression, **more)


def dag(name="d", schedule=None, **more):
    return Dag(name, f"{name}.py", schedule or Schedule("none"), **{"tasks": (LOAD,), **more})


def diff_of(old, new):
    return compare(*(Side({one.dag_id: one for one in dags}) for dags in (old, new)), now=NOW)


@pytest.mark.parametrize(
    ("schedule", "more", "times"),
    [
        (cron("0 6 * * *", timezone="Europe/Paris"), {}, ["03-28T06:00:00+01", "03-29T06:00:00+02", "03-30T06:00:00+02"]),
        (cron("@daily"), {"start_date": "2026-06-01T00:00:00+00:00", "end_date": "2026-06-01T00:00:00+00:00"}, ["06-01T00:00:00+00"]),
        (cron("@daily", data_intervals=True), {"start_date": "2026-06-01T00:00:00+00:00", "end_date": "2026-06-01T00:00:00+00:00"}, ["06-02T00:00:00+00"]),
        (cron("@daily"), {"start_date": {"$runtime": "now()"}}, None),
        (cron("0 0 31 2 *"), {}, None),
        (Schedule("delta", delta=DAY), {}, ["03-27T12:00:00+00", "03-28T12:00:00+00", "03-29T12:00:00+00"]),
        (Schedule("delta", delta=DAY), {"start_date": "2026-03-01T05:00:00+00:00", "catchup": True}, ["03-28T05:00:00+00", "03-29T05:00:00+00", "03-30T05:00:00+00"]),
        (Schedule("delta", delta=DAY, data_intervals=True), {"start_date": "2026-03-01T05:00:00+00:00"}, ["03-28T00:00:00+00", "03-29T00:00:00+00", "03-30T00:00:00+00"]),
        (Schedule("delta", delta={"$relativedelta": {"months": 1}}), {"start_date": "2026-01-31T00:00:00+00:00", "catchup": True}, ["03-28T00:00:00+00", "04-28T00:00:00+00", "05-28T00:00:00+00"]),
        (Schedule("delta", delta={"$runtime": "x"}), {}, None),
    ],
)  # fmt: skip
def test_next_runs(schedule, more, times):
    assert next_runs(dag(schedule=schedule, **more), NOW) == (times and [f"2026-{one}:00" for one in times])


@pytest.mark.parametrize(
    ("schedule", "start", "count"),
    [
        (cron("@daily"), START, 27),
        (cron("@daily", data_intervals=True), START, 26),
        (Schedule("delta", delta=DAY), START, 27),
        (Schedule("delta", delta=DAY, data_intervals=True), START, 26),
        (cron("@hourly"), "1970-01-01T00:00:00+00:00", 100_001),
        (cron("@daily"), "2027-01-01T00:00:00+00:00", 0),
    ],
)
def test_runs_due(schedule, start, count):
    assert runs_due(dag(schedule=schedule, start_date=start), NOW) == count


def test_a_new_schedule_with_catchup():
    old = dag(start_date=START)
    assert what_follows(diff_of([old], [replace(old, schedule=cron("@daily"), catchup=True)])) == [
        "d: next runs: Sat 2026-03-28 00:00 UTC, Sun 2026-03-29 00:00 UTC, Mon 2026-03-30 00:00 UTC; "
        "they were none by the clock",
        "d: catchup starts 27 runs, from 2026-03-01 on; if the DAG has scheduled runs, only those after the latest",
    ]


def test_renames_lose_history():
    old = dag(schedule=cron("@daily"), start_date=START, catchup=True)
    renamed_task = replace(old, tasks=(replace(LOAD, task_id="copy"),))
    assert what_follows(diff_of([old], [renamed_task])) == [
        "d: history, logs and XComs stay under the old id of copy"
    ]
    assert what_follows(diff_of([old], [replace(old, dag_id="e")])) == [
        "e: catchup starts 27 runs, from 2026-03-01 on",
        "e: it starts with no history; earlier runs stay under d",
    ]


def test_dags_downstream():
    ties = {
        "a": [("asset", "downstream", "sales", "s3://s", "load"), ("trigger", "downstream", "c", None, "go")],
        "b": [("asset-uri-ref", "upstream", None, "s3://s")],
        "c": [("trigger", "downstream", "a", None, "again")],
        "d": [("sensor", "upstream", "b", None, "wait")],
        "unrelated": [("asset", "upstream", "other", "other")],
    }
    old = [
        dag(name, dag_dependencies=tuple(DagDependency(*one) for one in held)) for name, held in ties.items()
    ]
    assert what_follows(diff_of(old, [replace(old[0], tags=["x"]), *old[1:]])) == [
        "a: downstream: b (asset sales), c (trigger go), d (after b)"
    ]


def test_many_changed_dags_that_lead_to_each_other_name_only_the_nearest():
    old = [
        dag(
            f"d{n:03}", dag_dependencies=(DagDependency("trigger", "downstream", f"d{n + 1:03}", None, "go"),)
        )
        for n in range(400)
    ]
    found = diff_of(old, [replace(one, tags=["x"]) for one in old]).consequences
    assert [link["downstream"] for link in found[0].details["links"]] == [f"d{n:03}" for n in range(1, 51)]
    assert found[0].details["cut"] and found[0].text.endswith("; others further on weren't counted")
    assert found[-1].details == {
        "links": [{"upstream": "d399", "downstream": "d400", "kind": "trigger", "through": "go"}]
    }
    [alone] = diff_of(old, [replace(old[0], tags=["x"]), *old[1:]]).consequences
    assert len(alone.details["links"]) == 400


def test_a_new_dag_has_its_arguments_and_edges():
    script = {"bash_command": {"$file": {"path": "x.sh", "text": "cd /\nls\n"}}}
    tasks = LOAD, Task("tell", "bash", "a.BashOperator", depends_on=("load",), retries=2, args=script)
    (section,) = sections(diff_of([], [dag(tasks=tasks, max_active_runs=1)]))
    assert section.lines == [
        "+ DAG added: d.py, schedule None",
        "+ max_active_runs: 1",
        "+ task load (BashOperator)",
        "+     bash_command: 'load'",
        "+ task tell (BashOperator)",
        "+     bash_command (x.sh):",
        "+         cd /",
        "+         ls",
        "+     retries: 2",
        "+ edge load → tell",
    ]


def test_format_2_0_compares_without_noise():
    new = dag(tasks=(replace(LOAD, fingerprint="a" * 32),), fingerprints={"schedule": "b" * 32})
    old = dag(migrated_from="2.0", dependencies=("pandas",), pinned_requirements=("pandas==2",))
    assert diff_of([old], [new]).changes == []
    (section,) = sections(diff_of([dag(fingerprints=new.fingerprints)], [new]))
    assert section.lines == ["~ task load: fingerprint: the code, values or files that it reaches changed"]
