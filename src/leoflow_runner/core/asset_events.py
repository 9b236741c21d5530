"""The updates of assets that tasks have announced, and the runs that these have started."""

from __future__ import annotations

import json
import sqlite3
from dataclasses import dataclass, field

from leoflow_artifact.values import Json, tag_of
from leoflow_runner.core.records import Instance, Run, stamp

_SELECT = """
SELECT name, uri, extra, aliases, partition_key, events.number, time, dag_id, run_id, task_id, map_index
FROM asset_events AS events JOIN runs ON runs.number = events.run WHERE {} ORDER BY events.number
"""


@dataclass
class AssetEvent:
    name: str
    uri: str
    extra: dict[str, Json] = field(default_factory=dict)
    # The names of the aliases that it came through.
    aliases: list[str] = field(default_factory=list)
    partition_key: str | None = None
    # The rest is known once it is stored.
    number: int = 0
    time: float = 0
    dag_id: str = ""
    run_id: str = ""
    task_id: str = ""
    map_index: int = -1

    def described(self) -> dict[str, Json]:
        """The fields that all of Airflow's forms of an event have."""
        return {
            "extra": self.extra,
            "timestamp": stamp(self.time),
            "source_dag_id": self.dag_id,
            "source_run_id": self.run_id,
            "source_task_id": self.task_id,
            "source_map_index": self.map_index,
            "partition_key": self.partition_key,
        }

    def as_consumed(self) -> dict[str, Json]:
        """As the run that it started holds it."""
        return self.described() | {
            "asset": {"name": self.name, "uri": self.uri, "extra": {}},
            "source_aliases": [{"name": alias} for alias in self.aliases],
        }


def events_of_outlets(outlets: Json) -> list[AssetEvent]:
    """From a task's `outlets`, as the artifact has them. An alias announces nothing by itself."""
    events = []
    for outlet in outlets if isinstance(outlets, list) else [outlets]:
        if tag_of(outlet) in ("$asset", "$asset_ref"):
            (asset,) = outlet.values()
            known = [asset[key] for key in ("name", "uri") if isinstance(asset.get(key), str)]
            if known:
                events.append(AssetEvent(name=known[0], uri=known[-1]))
    return events


class AssetEvents:
    """Their tables in the state. Every list is oldest first."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def add(self, run: Run, instance: Instance, event: AssetEvent, time: float) -> None:
        source = [run.number, instance.task_id, instance.map_index]
        content = [event.name, event.uri, json.dumps(event.aliases), json.dumps(event.extra)]
        self._db.execute(
            "INSERT INTO asset_events VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [*source, *content, event.partition_key, time],
        )

    def consume(self, run: Run, events: list[AssetEvent]) -> None:
        rows = [(run.number, event.number) for event in events]
        self._db.executemany("INSERT INTO consumed_events VALUES (?, ?)", rows)

    def all(self) -> list[AssetEvent]:
        return self._where("1")

    def produced_by(self, run: Run) -> list[AssetEvent]:
        return self._where("events.run = ?", run.number)

    def consumed_by(self, run: Run) -> list[AssetEvent]:
        return self._where("events.number IN (SELECT event FROM consumed_events WHERE run = ?)", run.number)

    def since_last_consumed(self, dag_id: str) -> list[AssetEvent]:
        """Those that no run of the DAG has had, nor a later event of the same asset."""
        return self._where(
            """NOT EXISTS (
                SELECT 1 FROM consumed_events AS consumed
                JOIN runs AS consumer ON consumer.number = consumed.run
                JOIN asset_events AS had ON had.number = consumed.event
                WHERE consumer.dag_id = ? AND had.name = events.name AND had.number >= events.number)""",
            dag_id,
        )

    def _where(self, condition: str, *values: object) -> list[AssetEvent]:
        events = []
        for name, uri, extra, aliases, *rest in self._db.execute(_SELECT.format(condition), values):
            events.append(AssetEvent(name, uri, json.loads(extra), json.loads(aliases), *rest))
        return events
