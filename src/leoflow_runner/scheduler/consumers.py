"""Which DAGs the asset events of a command's runs start."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from leoflow_artifact.document import from_document
from leoflow_artifact.model import Dag
from leoflow_artifact.values import Json, tag_of, walk
from leoflow_runner.core.asset_events import AssetEvent
from leoflow_runner.core.records import Document, Run
from leoflow_runner.scheduler.services import SharedServices

_LEAVES = ("$asset", "$asset_ref", "$asset_alias")


class DueRun(NamedTuple):
    document: Document
    events: list[AssetEvent]
    # The last run to update one of its assets.
    parent: Run


class _Consumer(NamedTuple):
    document: Document
    dag: Dag
    # The runs that have updated its assets since it was last started, and their events' numbers.
    producers: list[Run]
    numbers: set[int]


class Consumers:
    """Keeps the events of runs that have ended, until the DAGs that wait for them can be started."""

    def __init__(self, services: SharedServices) -> None:
        self._services = services
        self._events = services.database.asset_events
        self._waiting: dict[str, _Consumer] = {}
        # By run, the DAGs whose events led to it.
        self._origins: dict[int, set[str]] = {}
        self._is_news = False
        # Those that would have been started, but for `--follow-assets`.
        self.unfollowed: set[str] = set()

    def note_ended(self, run: Run) -> None:
        self._is_news = True
        events = self._events.produced_by(run)
        if not events:
            return
        for document in self._services.project.asset_consumers():
            dag = from_document(document)
            numbers = {event.number for event in events if _is_awaited(dag.schedule.assets, event)}
            if not numbers:
                continue
            if dag.dag_id in self._origins_of(run):
                self._services.observer.notice(
                    f"`{dag.dag_id}` isn't started again: its assets form a cycle."
                )
                continue
            consumer = self._waiting.setdefault(dag.dag_id, _Consumer(document, dag, [], set()))
            consumer.producers.append(run)
            consumer.numbers.update(numbers)

    def note_started(self, run: Run, due: DueRun) -> None:
        self._events.consume(run, due.events)
        self._origins[run.number] = self._origins_of(due.parent)

    def due(self, active: list[Run]) -> Iterator[DueRun]:
        """As in Airflow, events gather while a DAG is at its `max_active_runs`."""
        if not self._is_news:
            return
        self._is_news = False
        for dag_id, consumer in list(self._waiting.items()):
            if sum(run.dag_id == dag_id for run in active) >= consumer.dag.max_active_runs:
                continue
            events = self._events_for(consumer)
            if not events:
                continue
            del self._waiting[dag_id]
            parent = consumer.producers[-1]
            if parent.options.follow_assets:
                yield DueRun(consumer.document, events, parent)
            else:
                self.unfollowed.add(dag_id)

    def still_waiting(self) -> Iterator[str]:
        """A line for each DAG that has had some of its assets, but not enough."""
        for dag_id, consumer in sorted(self._waiting.items()):
            events = self._events.since_last_consumed(dag_id)
            if consumer.numbers.isdisjoint(event.number for event in events):
                continue
            missing = []
            for leaf in _leaves(consumer.dag.schedule.assets):
                if not _holds(leaf, events):
                    (asset,) = leaf.values()
                    missing.append(f"`{asset.get('name') or asset.get('uri')}`")
            yield f"`{dag_id}` still waits for {', '.join(missing)}."

    def _origins_of(self, run: Run) -> set[str]:
        return {run.dag_id, *self._origins.get(run.number, ())}

    def _events_for(self, consumer: _Consumer) -> list[AssetEvent]:
        """This command's, and if those aren't enough, the latest earlier one of each other asset."""
        condition = consumer.dag.schedule.assets
        fresh = []
        earlier = {}
        for event in self._events.since_last_consumed(consumer.dag.dag_id):
            if event.number in consumer.numbers:
                fresh.append(event)
            elif _is_awaited(condition, event):
                earlier[event.name] = event
        if not fresh or _holds(condition, fresh):
            return fresh
        for event in fresh:
            earlier.pop(event.name, None)
        events = [*earlier.values(), *fresh]
        return events if _holds(condition, events) else []


def _leaves(condition: Json) -> list[Json]:
    return [part for part in walk(condition) if tag_of(part) in _LEAVES]


def _is_awaited(condition: Json, event: AssetEvent) -> bool:
    return any(_holds(leaf, [event]) for leaf in _leaves(condition))


def _holds(condition: Json, events: list[AssetEvent]) -> bool:
    if isinstance(condition, list):
        return all(_holds(part, events) for part in condition)
    tag = tag_of(condition)
    if tag == "$asset_all":
        return _holds(condition[tag], events)
    if tag == "$asset_any":
        return any(_holds(part, events) for part in condition[tag])
    if tag not in _LEAVES:
        return False
    asset = condition[tag]
    if tag == "$asset_alias":
        return any(asset["name"] in event.aliases for event in events)
    # Airflow keeps both unique, so either one identifies an asset.
    return any(event.name == asset.get("name") or event.uri == asset.get("uri") for event in events)
