"""Lends the terminal to the debugger of one task at a time, while the other tasks go on."""

from __future__ import annotations

import os

from leoflow_runner.core.records import Instance, Run
from leoflow_runner.core.settings import Observer
from leoflow_runner.process.host import Later
from leoflow_runner.process.loop import Loop

_STANDARD_INPUT = 0


class Terminal:
    """An instance holds it from its debugger's first prompt until it continues or ends."""

    def __init__(self, loop: Loop, observer: Observer) -> None:
        self._loop, self._observer = loop, observer
        self._holder: Instance | None = None
        # The prompts that wait for a command, oldest first.
        self._prompts: dict[Instance, tuple[Run, str, Later]] = {}
        # Timeouts no longer apply to these.
        self.debugged: set[Instance] = set()

    def prompt(self, run: Run, instance: Instance, text: str) -> Later:
        reply = Later()
        self.debugged.add(instance)
        self._prompts[instance] = (run, text, reply)
        if self._holder in (None, instance):
            self._show(instance)
        return reply

    def release(self, instance: Instance, last_text: str = "") -> None:
        self._prompts.pop(instance, None)
        if instance is not self._holder:
            return
        self._loop.forget(_STANDARD_INPUT)
        self._holder = None
        self._observer.debugger_left(last_text)
        if self._prompts:
            self._show(next(iter(self._prompts)))

    def _show(self, instance: Instance) -> None:
        run, text, _ = self._prompts[instance]
        self._holder = instance
        self._observer.debugger_prompt(run, instance, text)
        self._loop.watch(_STANDARD_INPUT, self._read_command)

    def _read_command(self) -> None:
        """A terminal gives one line for each read, and nothing for Ctrl-D."""
        assert self._holder is not None
        self._loop.forget(_STANDARD_INPUT)
        _, _, reply = self._prompts.pop(self._holder)
        reply.give({"line": os.read(_STANDARD_INPUT, 1 << 16).decode(errors="replace")})
