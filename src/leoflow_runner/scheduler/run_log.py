"""Writes a run's logs, with its secrets masked."""

from __future__ import annotations

import re

from leoflow_runner.core.database import LogPart
from leoflow_runner.core.masking import Masker
from leoflow_runner.core.records import SUCCESS, Instance, Run
from leoflow_runner.scheduler.progress import SKIP_KEY
from leoflow_runner.scheduler.services import SharedServices

# Airflow logs these for its web pages.
_FOLD_MARKS = re.compile(r"^.* - ::(endgroup::|group::(Pre|Post) Execute) *\n", re.MULTILINE)


class RunLog:
    def __init__(self, run: Run, masker: Masker, services: SharedServices) -> None:
        self._run, self._masker = run, masker
        self._database, self._observer = services.database, services.observer
        self._reported_xcoms: set[tuple[str, str]] = set()

    def write(self, instance: Instance, text: str) -> None:
        if "group::" in text:
            text = _FOLD_MARKS.sub("", text)
        if text:
            text = self._masker.mask_output(text)
            part = LogPart(instance.task_id, instance.map_index, instance.tries, text)
            self._database.add_log(self._run, part)
            self._observer.wrote(self._run, instance, text)

    def note_missing_xcom(self, instance: Instance, task_id: str, key: str, pushers: list[Instance]) -> None:
        """Warn if it is missing because this run leaves that task out."""
        if self._run.includes(task_id) or all(pusher.state == SUCCESS for pusher in pushers):
            return
        if key == SKIP_KEY or (task_id, key) in self._reported_xcoms:
            return
        self._reported_xcoms.add((task_id, key))
        warning = (
            f"`{instance.name}` finds no XCom `{key}` of `{task_id}`, which hasn't succeeded for this date; "
            f"add --task {task_id}"
        )
        self.write(instance, f"leoflow: {warning}\n")
        self._observer.notice(f"warning: {warning}")
