"""Which try started which run, so that a resumed run finds those runs again and starts none twice."""

from __future__ import annotations

from typing import NamedTuple

from leoflow_runner.core.database import Database
from leoflow_runner.core.records import Instance, Run


class RunKey(NamedTuple):
    dag_id: str
    run_id: str


def note_triggered(database: Database, parent: Run, instance: Instance, started: Run) -> None:
    database.store(_scope(parent), str(instance.attempt), RunKey(started.dag_id, started.run_id))


def note_consumer(database: Database, parent: Run, started: Run) -> None:
    """For a run that the parent's assets have started."""
    database.store(_scope(parent), started.run_id, RunKey(started.dag_id, started.run_id))


def triggered_by(database: Database, parent: Run, instance: Instance) -> RunKey | None:
    """The run that the instance's present try has started, if any."""
    key = database.stored(_scope(parent)).get(str(instance.attempt))
    if not key:
        return None
    return RunKey(*key)


def with_descendants(database: Database, run: Run) -> list[Run]:
    """The run, those that it triggered, and those that they triggered."""
    found = {run.number: run}
    pending = [run]
    while pending:
        parent = pending.pop()
        for dag_id, run_id in database.stored(_scope(parent)).values():
            for child in database.runs(dag_id, run_id):
                if child.number not in found:
                    found[child.number] = child
                    pending.append(child)
    return list(found.values())


def _scope(parent: Run) -> str:
    return f"triggered {parent.number}"
