"""A run as it goes: plain lines for a log, a live table for a terminal."""

from __future__ import annotations

import datetime as dt
import time
from collections.abc import Callable
from typing import Any, TextIO

from leoflow_runner.core.records import (
    DEFERRED,
    FAILED,
    FINISHED,
    RUNNING,
    SCHEDULED,
    SUCCESS,
    UP_FOR_RESCHEDULE,
    UP_FOR_RETRY,
    Instance,
    Run,
)
from leoflow_runner.views.results import tally

_COLOURS = {SUCCESS: "green", FAILED: "red", RUNNING: "cyan", "upstream_failed": "red", "skipped": "magenta"}
_DUE = {UP_FOR_RESCHEDULE: "next poke", UP_FOR_RETRY: "next try", DEFERRED: "times out"}


def _detail(instance: Instance) -> str:
    words = []
    if instance.state == RUNNING:
        words.append(f"{instance.path}, try {instance.tries}")
    if instance.state in _DUE and instance.due:
        words.append(f"{_DUE[instance.state]} at {dt.datetime.fromtimestamp(instance.due):%H:%M:%S}")
    if instance.state in FINISHED and instance.started and instance.ended:
        words.append(f"{instance.ended - instance.started:.1f} s")
    if instance.state in (FAILED, UP_FOR_RETRY) and instance.error:
        words.append(instance.error.partition("\n")[0][:200])
    return "; ".join(words)


class Lines:
    def __init__(self, say: Callable[[str], None], *, quiet: bool = False) -> None:
        self.notice, self._quiet = say, quiet
        self._first: Run | None = None

    def began(self, run: Run, instances: list[Instance]) -> None:
        self._first = self._first or run
        if not self._quiet:
            self.notice(f"Run {run.run_id} of {run.dag_id}, for {run.logical_date or 'no logical date'}")

    def name(self, run: Run, instance: Instance) -> str:
        return instance.name if run is self._first else f"{run.dag_id}/{instance.name}"

    def changed(self, run: Run, instance: Instance) -> None:
        is_own = run.includes(instance.task_id, instance.map_index)
        if is_own and instance.state != SCHEDULED and not self._quiet:
            line = f"{time.strftime('%H:%M:%S')} {self.name(run, instance)}: {instance.state}"
            self.notice(f"{line} ({detail})" if (detail := _detail(instance)) else line)

    def ended(self, run: Run) -> None:
        if run is not self._first:
            self.notice(f"Run {run.run_id} of {run.dag_id}: {run.state}")

    def close(self) -> None:
        pass


class LiveTable(Lines):
    def __init__(self, say: Callable[[str], None], harmless: Callable[[str], str], terminal: TextIO) -> None:
        from rich.console import Console
        from rich.live import Live

        super().__init__(say)
        self._harmless = harmless
        self._rows: dict[str, Instance] = {}
        self._console = Console(file=terminal)
        self._live = Live(
            console=self._console, get_renderable=self._table, refresh_per_second=4, redirect_stdout=False
        )

    def began(self, run: Run, instances: list[Instance]) -> None:
        super().began(run, instances)
        self._rows = self._rows | {
            self.name(run, one): one for one in instances if run.includes(one.task_id, one.map_index)
        }
        self._live.start()

    def changed(self, run: Run, instance: Instance) -> None:
        if instance.map_index >= 0:
            self._rows.pop(self.name(run, Instance(instance.task_id)), None)
        if run.includes(instance.task_id, instance.map_index):
            self._rows[self.name(run, instance)] = instance

    def close(self) -> None:
        self._live.stop()

    def _table(self) -> Any:
        from rich.table import Table
        from rich.text import Text

        rows = self._rows.copy()
        # When they don't all fit, those that need attention come first.
        urgent = sorted(
            rows,
            key=lambda name: (rows[name].state not in (FAILED, RUNNING), rows[name].state in (None, SUCCESS)),
        )
        shown = set(urgent[: max(self._console.height - 5, 3)])
        table = Table(
            "task", "state", "pokes", "", box=None, caption=tally(list(rows.values())), caption_justify="left"
        )
        for name, one in rows.items():
            if name in shown:
                state = Text(
                    one.state or "waiting",
                    style=_COLOURS.get(one.state or "", "yellow" if one.state else "dim"),
                )
                detail = Text(self._harmless(_detail(one)), no_wrap=True, overflow="ellipsis")
                table.add_row(Text(self._harmless(name)), state, str(one.reschedules or ""), detail)
        return table
