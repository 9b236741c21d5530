"""Which try started which run, so that a resumed run finds those runs again and starts none twice."""

from __future__ import annotations

from leoflow_runner.core.records import Instance, Run
from leoflow_runner.core.state import State


def note_triggered(state: State, parent: Run, instance: Instance, started: Run) -> None:
    state.store(f"triggered {parent.number}", str(instance.attempt), [started.dag_id, started.run_id])


def triggered_by(state: State, parent: Run) -> dict[str, list[str]]:
    """By the try's id: the ids of the DAG and of the run."""
    return state.stored(f"triggered {parent.number}")
