"""Says, once, when poking sensors keep other tasks from starting."""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import partial

from leoflow_runner.process.host import Job
from leoflow_runner.process.loop import Loop
from leoflow_runner.scheduler.slots import Slots

_PATIENCE_SECONDS = 2


class StallWatch:
    def __init__(self, loop: Loop, slots: Slots, notice: Callable[[str], None]) -> None:
        self._loop, self._slots, self._notice = loop, slots, notice
        self._reported = False

    def watch(self, sensor: Job) -> None:
        self._loop.at(time.time() + _PATIENCE_SECONDS, partial(self._check, sensor))

    def _check(self, sensor: Job) -> None:
        if sensor.done or self._reported:
            return
        if not (blocked := self._slots.blocking_sensors()):
            self.watch(sensor)
            return
        self._reported = True
        sensors = ", ".join(instance.name for instance in blocked[1])
        self._notice(
            f"Poking sensors hold {blocked[0]} ({sensors}) while `{self._slots.waiting()[0].name}` waits. "
            'Give them `mode="reschedule"`, which frees the slot between pokes, '
            "or allow more with --slots or `pools:`."
        )
