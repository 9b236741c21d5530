"""A run's result, as JSON and as text."""

from __future__ import annotations

import itertools
import json
import math
import os
import shlex
import textwrap
from collections import Counter
from collections.abc import Iterator
from typing import Any

from leoflow_runner.core.database import Database
from leoflow_runner.core.masking import Masker
from leoflow_runner.core.records import FAILED, FINISHED, SKIPPED, SUCCESS, UPSTREAM_FAILED, Instance, Run
from leoflow_runner.core.triggered import with_descendants

_LOG_TAIL = 8
# Airflow's own report of the exception, which the error already gives.
_TRACEBACK_STARTS = ("Task failed with exception", "Traceback (most recent call last)")


def own_instances(database: Database, run: Run) -> list[Instance]:
    return [one for one in database.instances(run) if run.includes(one.task_id, one.map_index)]


def result_document(database: Database, run: Run, *, rendered: bool = False) -> dict[str, Any]:
    # XComs are masked as they are stored. This is for those of an older state.
    masker = Masker(os.environ)
    pushed: dict[tuple[str, int], dict[str, Any]] = {}
    for xcom in database.xcoms(run):
        # These hold links for Airflow's web pages.
        if not xcom.key.startswith("_link_"):
            key, value = masker.mask(xcom.shown)
            pushed.setdefault((xcom.task_id, xcom.map_index), {})[key] = _plain(value)

    def entry(instance: Instance) -> dict[str, Any]:
        shown: dict[str, Any] = {
            "state": instance.state,
            "tries": instance.tries,
            "reschedules": instance.reschedules,
            "xcom": pushed.get((instance.task_id, instance.map_index), {}),
        }
        optional = {"path": instance.path, "error": instance.error, "label": instance.map_label}
        for name, value in optional.items():
            if value:
                shown[name] = value
        if rendered:
            shown["rendered"] = instance.rendered
        return shown

    tasks = {}
    for task_id, group in itertools.groupby(own_instances(database, run), lambda instance: instance.task_id):
        instances = list(group)
        mapped = [{"map_index": one.map_index, **entry(one)} for one in instances if one.map_index >= 0]
        tasks[task_id] = _summed(mapped) if mapped else entry(instances[0])
    document: dict[str, Any] = {
        "run_id": run.run_id,
        "state": run.state,
        "dag_id": run.dag_id,
        "logical_date": run.logical_date,
        "tasks": tasks,
    }
    if run.selection is not None:
        document["partial"] = True
    for other in with_descendants(database, run)[1:]:
        errors = {one.name: one.error for one in database.instances(other) if one.state == FAILED}
        summary = {"run_id": other.run_id, "dag_id": other.dag_id, "state": other.state, "errors": errors}
        document.setdefault("triggered", []).append(summary)
    return document


def _plain(value: Any) -> Any:
    """Airflow stores a tuple, such as a query's row, in a tagged object; a script wants an array."""
    if isinstance(value, float) and not math.isfinite(value):
        # JSON has no such numbers.
        return json.dumps(value)
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if not isinstance(value, dict):
        return value
    if value.get("__classname__") == "builtins.tuple":
        return _plain(value["__data__"])
    return {key: _plain(item) for key, item in value.items()}


def _summed(instances: list[dict[str, Any]]) -> dict[str, Any]:
    """A mapped task: its worst state, and each XCom as a list."""
    states = {one["state"] for one in instances}
    worst = [
        *sorted(states - FINISHED, key=str),
        *(one for one in (FAILED, UPSTREAM_FAILED, SUCCESS, SKIPPED) if one in states),
    ]
    keys = dict.fromkeys(key for one in instances for key in one["xcom"])
    return {
        "state": worst[0],
        "tries": max(one["tries"] for one in instances),
        "reschedules": sum(one["reschedules"] for one in instances),
        "xcom": {key: [one["xcom"][key] for one in instances if key in one["xcom"]] for key in keys},
        "instances": instances,
    }


def tally(instances: list[Instance]) -> str:
    counts = Counter(instance.state or "waiting" for instance in instances)
    return ", ".join(f"{count} {name}" for name, count in counts.most_common()) or "no tasks"


def short_date(date: str | None) -> str:
    """A logical date, without the parts that are zero."""
    if date is None:
        return "no date"
    return date[:19].removesuffix(":00").removesuffix("T00:00")


def range_document(database: Database, runs: list[Run]) -> dict[str, Any]:
    state = SUCCESS if all(run.state == SUCCESS for run in runs) else FAILED
    documents = [result_document(database, run) for run in runs]
    return {"state": state, "dag_id": runs[0].dag_id, "runs": documents}


def range_lines(database: Database, runs: list[Run], flags: str) -> Iterator[str]:
    """The runs in which something failed, and then a count."""
    for run in runs:
        yield from _triggered_lines(database, run, flags)
        if run.state != SUCCESS or any(one.state == FAILED for one in own_instances(database, run)):
            yield from _failure_lines(database, run, flags)
            yield _last_line(database, run, "Run")
    failed = [run for run in runs if run.state == FAILED]
    if failed:
        yield f"To run what failed again, on every date: {_resume_command(failed[0], flags)}"
    counts = ", ".join(
        f"{count} {state}" for state, count in Counter(run.state for run in runs).most_common()
    )
    first, last = short_date(runs[0].logical_date), short_date(runs[-1].logical_date)
    yield f"Runs of {runs[0].dag_id} from {first} to {last}: {counts}."


def _resume_command(run: Run, flags: str) -> str:
    return f"leoflow run --resume {shlex.quote(run.run_id)}{flags}"


def _triggered_lines(database: Database, run: Run, flags: str) -> Iterator[str]:
    for other in with_descendants(database, run)[1:]:
        if other.state == FAILED or other.run_type == "asset_triggered":
            yield from _lines_of(database, other, flags, "Triggered run")


def result_lines(database: Database, run: Run, flags: str) -> Iterator[str]:
    """The runs that it triggered come first, so that the last line is its own."""
    yield from _triggered_lines(database, run, flags)
    if run.selection is None:
        yield from _lines_of(database, run, flags, "Run")
    else:
        yield from _lines_of(database, run, flags, "Partial run")


def _lines_of(database: Database, run: Run, flags: str, title: str) -> Iterator[str]:
    yield from _failure_lines(database, run, flags)
    if run.state == FAILED:
        yield f"To run what failed again: {_resume_command(run, flags)}"
    yield _last_line(database, run, title)


def _last_line(database: Database, run: Run, title: str) -> str:
    reason = f" ({run.error})" if run.error else ""
    return (
        f"{title} {run.run_id} of {run.dag_id}: {run.state}{reason}; {tally(own_instances(database, run))}."
    )


def _failure_lines(database: Database, run: Run, flags: str) -> Iterator[str]:
    instances = own_instances(database, run)
    for instance in (one for one in instances if one.state == FAILED):
        cause, *more = (instance.error or "no cause was recorded").split("\n")
        if not instance.has_started:
            yield f"{instance.name} can't start: {cause}"
            continue
        yield f"{instance.name} failed on try {instance.tries}: {cause}"
        yield from (f"  {line}" for line in more)
        yield from (f"  | {line}" for line in _log_tail(database, run, instance))
        yield f"  Its log: leoflow logs {shlex.quote(run.run_id)} {shlex.quote(instance.name)}{flags}"


def _log_tail(database: Database, run: Run, instance: Instance) -> list[str]:
    parts = [
        part
        for part in database.logs(run, instance.task_id)
        if part[1:3] == (instance.map_index, instance.tries)
    ]
    lines = "".join(part.text for part in parts).splitlines()
    before = itertools.takewhile(lambda line: not any(start in line for start in _TRACEBACK_STARTS), lines)
    return [line[:300] for line in before if not line.startswith("leoflow: ")][-_LOG_TAIL:]


def rendered_lines(database: Database, run: Run) -> Iterator[str]:
    for instance in own_instances(database, run):
        yield instance.name
        if instance.error or not instance.tries:
            yield f"  not rendered: {instance.error or 'it is marked, or depends on how other tasks end'}"
        for name, value in sorted(instance.rendered.items()):
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            if value not in (None, [], {}):
                shown = f"  {name}:\n{textwrap.indent(text, '    ')}" if "\n" in text else f"  {name}: {text}"
                yield from shown.splitlines()
