"""What follows from the changes once they are deployed."""

from __future__ import annotations

import datetime as dt
import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from leoflow_artifact.model import Dag
from leoflow_artifact.values import Json
from leoflow_compiler.core.plurals import counted
from leoflow_compiler.tools.diff.changes import Change, Consequence, DagPair
from leoflow_compiler.tools.diff.links import Link, links_between
from leoflow_compiler.tools.diff.run_times import MOST_COUNTED, next_runs, runs_due
from leoflow_compiler.tools.diff.wording import listed

# Each changed DAG may lead to all the others, so they share this many links, and each gets at least a few.
_MOST_LINKS, _FEW_LINKS = 20_000, 20


def consequences_of(
    changes: Sequence[Change], pairs: Mapping[str, DagPair], dags: Sequence[Dag], now: dt.datetime
) -> list[Consequence]:
    """`dags` are those of both sides, changed or not."""
    if not pairs:
        return []
    leaving: dict[str, list[Link]] = defaultdict(list)
    for link in links_between(dags):
        leaving[link.upstream].append(link)
    renames: dict[str, list[Change]] = defaultdict(list)
    for change in changes:
        if change.kind in ("dag-renamed", "group-renamed", "task-renamed"):
            renames[next(iter(change.dags))].append(change)
    found: list[Consequence] = []
    most = max(_MOST_LINKS // len(pairs), _FEW_LINKS)
    for dag_id, (old, new) in pairs.items():
        if new:
            found += _next_runs(old, new, now)
            found += _backlog(old, new, now)
            found += _history(new, renames[dag_id])
        found += _downstream(dag_id, old.dag_id if old else dag_id, leaving, most)
    return found


def _timing(dag: Dag) -> object:
    return dag.schedule, dag.start_date, dag.end_date


def _next_runs(old: Dag | None, new: Dag, now: dt.datetime) -> Iterator[Consequence]:
    if old and _timing(old) == _timing(new):
        return
    before = next_runs(old, now) if old else []
    after = next_runs(new, now)
    if before == after or not (before or after):
        return
    text = f"next runs: {_times(after)}"
    if old:
        text += f"; they were {_times(before)}"
    if old and any((dag.schedule.time or dag.schedule).kind == "delta" for dag in (old, new)):
        text += "; if the DAG has scheduled runs, an interval counts from the latest"
    yield Consequence("next-runs", new.dag_id, text, {"old": before, "new": after})


def _times(times: list[str] | None) -> str:
    if times is None:
        return "not known in advance"
    written = [f"{dt.datetime.fromisoformat(time):%a %Y-%m-%d %H:%M%z}" for time in times]
    return ", ".join(written).replace("+0000", " UTC") or "none by the clock"


def _backlog(old: Dag | None, new: Dag, now: dt.datetime) -> Iterator[Consequence]:
    has_history = old is not None and old.dag_id == new.dag_id
    if not new.catchup or (old and has_history and old.catchup and _timing(old) == _timing(new)):
        return
    count = runs_due(new, now)
    if count == 0:
        return
    if count is None:
        runs = "every run that is due since the start date"
    elif count > MOST_COUNTED:
        runs = f"more than {MOST_COUNTED} runs, from {new.start_date[:10]} on"
    else:
        runs = f"{counted(count, 'run')}, from {new.start_date[:10]} on"
    text = f"catchup starts {runs}"
    if has_history:
        text += "; if the DAG has scheduled runs, only those after the latest"
    yield Consequence("backlog", new.dag_id, text, {"runs": count, "has_history": has_history})


def _history(new: Dag, renames: list[Change]) -> Iterator[Consequence]:
    tasks, groups = [], set()
    for change in renames:
        if change.kind == "dag-renamed":
            text = f"it starts with no history; earlier runs stay under {change.old}"
            yield Consequence("history", new.dag_id, text, {"dag": change.old})
            return
        if change.kind == "task-renamed":
            tasks.append(change.new)
        else:
            groups.add(change.new)
    for task_id in new.tasks_by_id if groups else ():
        prefix = task_id
        while prefix := prefix.rpartition(".")[0]:
            if prefix in groups:
                tasks.append(task_id)
    if tasks := sorted(set(tasks)):
        text = f"history, logs and XComs stay under the old id of {listed(tasks)}"
        yield Consequence("history", new.dag_id, text, {"tasks": tasks})


def _downstream(
    dag_id: str, old_id: str, leaving: Mapping[str, list[Link]], most: int
) -> Iterator[Consequence]:
    own = list(dict.fromkeys([dag_id, old_id]))
    found = _links_from(own, leaving)
    links = list(itertools.islice(found, most))
    names = []
    for link in links:
        way = f"{link.kind} {link.through}" if link.upstream in own else f"after {link.upstream}"
        names.append(f"{link.downstream} ({way})")
    text = f"downstream: {listed(names)}"
    details: dict[str, Json] = {"links": [link._asdict() for link in links]}
    if next(found, None):
        text += "; others further on weren't counted"
        details["cut"] = True
    if links:
        yield Consequence("downstream", dag_id, text, details)


def _links_from(starts: list[str], leaving: Mapping[str, list[Link]]) -> Iterator[Link]:
    """One into each DAG that they lead to, the nearest first."""
    reached, seen = list(starts), set(starts)
    for upstream in reached:
        for link in leaving.get(upstream, ()):
            if link.downstream not in seen:
                seen.add(link.downstream)
                reached.append(link.downstream)
                yield link
