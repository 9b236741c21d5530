"""Airflow 2's `xcom_pull`, for both paths."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple


class OldPull(NamedTuple):
    """With no `task_ids` it looks at every task, and what is missing is left out or gives the default."""

    # Sends a message to the scheduler.
    ask: Callable[[dict[str, Any]], Any]
    # The value that a task and map index pushed.
    fetch: Callable[[str, int], Any]
    dag_id: str
    run_id: str
    key: str

    def result(
        self, task_ids: str | Iterable[str] | None, map_indexes: int | Iterable[int] | None, default: Any
    ) -> Any:
        wanted_tasks = _as_list(task_ids)
        wanted_indexes = _as_list(map_indexes)
        request = {"type": "FindXComs", "dag_id": self.dag_id, "run_id": self.run_id, "key": self.key}
        found = []
        for task_id, index in self.ask({**request, "task_ids": wanted_tasks})["found"]:
            if wanted_tasks is not None and task_id not in wanted_tasks:
                continue
            if wanted_indexes is None or index in wanted_indexes:
                found.append((task_id, index))

        if isinstance(task_ids, str | None) and isinstance(map_indexes, int | None):
            if not found:
                return default
            task_id, index = found[0]
            if index < 0 or map_indexes is not None:
                return self.fetch(task_id, index)
        found.sort(key=lambda pair: (_rank(pair[0], wanted_tasks), _rank(pair[1], wanted_indexes)))
        return [self.fetch(task_id, index) for task_id, index in found]


def _as_list(given: str | int | Iterable[str | int] | None) -> list[str | int] | None:
    if given is None:
        return None
    if isinstance(given, str | int):
        return [given]
    return list(given)


def _rank(value: str | int, wanted: list[str | int] | None) -> str | int:
    if wanted is None:
        return value
    return wanted.index(value)
