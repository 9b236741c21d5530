"""A run as it goes: plain lines for a log, a live table for a terminal."""

from __future__ import annotations

import datetime as dt
import sys
import time
from collections.abc import Callable
from typing import Any, TextIO

from leoflow_artifact.controls import spelt_out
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
from leoflow_runner.views.results import short_date, tally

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
    """A line for each change. While a debugger has the terminal, lines are held back."""

    def __init__(self, say: Callable[[str], None], *, quiet: bool = False, stream: bool = False) -> None:
        self._say, self._quiet, self._stream = say, quiet, stream
        self._first: Run | None = None
        self._held: list[str] | None = None

    def notice(self, text: str) -> None:
        if self._held is None:
            self._say(text)
        else:
            self._held.append(text)

    def began(self, run: Run, instances: list[Instance]) -> None:
        self._first = self._first or run
        if not self._quiet:
            self.notice(f"Run {run.run_id} of {run.dag_id}, for {run.logical_date or 'no logical date'}")

    def name(self, run: Run, instance: Instance) -> str:
        if run.batch:
            return f"{short_date(run.logical_date)}/{instance.name}"
        return instance.name if run is self._first else f"{run.dag_id}/{instance.name}"

    def changed(self, run: Run, instance: Instance) -> None:
        is_own = run.includes(instance.task_id, instance.map_index)
        if is_own and instance.state != SCHEDULED and not self._quiet:
            line = f"{time.strftime('%H:%M:%S')} {self.name(run, instance)}: {instance.state}"
            self.notice(f"{line} ({detail})" if (detail := _detail(instance)) else line)

    def ended(self, run: Run) -> None:
        if run.batch or run is not self._first:
            self.notice(f"Run {run.run_id} of {run.dag_id}: {run.state}")

    def wrote(self, run: Run, instance: Instance, text: str) -> None:
        if self._stream:
            name = self.name(run, instance) if instance.task_id else run.dag_id
            for line in text.splitlines():
                self.notice(f"{name} | {line}")

    def debugger_prompt(self, run: Run, instance: Instance, text: str) -> None:
        if self._held is None:
            self._pause()
            self._say(f"Debugging {self.name(run, instance)}. `c` continues, and `h` lists the commands.")
            self._held = []
        _show_as_it_is(text)

    def debugger_left(self, text: str) -> None:
        _show_as_it_is(text)
        self._say_held()
        self._unpause()

    def close(self) -> None:
        self._say_held()

    def _say_held(self) -> None:
        held, self._held = self._held, None
        for line in held or ():
            self._say(line)

    def _pause(self) -> None:
        pass

    def _unpause(self) -> None:
        pass


def _show_as_it_is(text: str) -> None:
    """A prompt has no line end."""
    sys.stderr.write(spelt_out(text))
    sys.stderr.flush()


class LiveTable(Lines):
    def __init__(self, say: Callable[[str], None], harmless: Callable[[str], str], terminal: TextIO) -> None:
        from rich.console import Console

        super().__init__(say)
        self._harmless = harmless
        self._rows: dict[str, Instance] = {}
        self._console = Console(file=terminal)
        self._live = self._new_display()

    def began(self, run: Run, instances: list[Instance]) -> None:
        super().began(run, instances)
        self._rows = self._rows | {
            self.name(run, one): one for one in instances if run.includes(one.task_id, one.map_index)
        }
        if self._held is None:
            self._live.start()

    def changed(self, run: Run, instance: Instance) -> None:
        if instance.map_index >= 0:
            self._rows.pop(self.name(run, Instance(instance.task_id)), None)
        if run.includes(instance.task_id, instance.map_index):
            self._rows[self.name(run, instance)] = instance

    def close(self) -> None:
        self._live.stop()
        super().close()

    def _pause(self) -> None:
        """The table is wiped. The next is drawn by a new display, or it would wipe the debugger's lines."""
        self._live.transient = True
        self._live.stop()
        self._live = self._new_display()

    def _unpause(self) -> None:
        self._live.start()

    def _new_display(self) -> Any:
        from rich.live import Live

        return Live(
            console=self._console, get_renderable=self._table, refresh_per_second=4, redirect_stdout=False
        )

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
