"""Takes secrets out of what real Airflow answers. There, the file sees every pin as it is."""

from __future__ import annotations

import re

from leoflow_artifact.airflow.sensitive import MASK
from leoflow_artifact.real.compare import Difference
from leoflow_artifact.values import Json, tag_of
from leoflow_compiler.loading.redaction.encoded import NamedWalk
from leoflow_compiler.loading.redaction.messages import HidingLevel
from leoflow_compiler.loading.redaction.patterns import may_be_secret, names_secret
from leoflow_compiler.pipeline.redact import redactor_for
from leoflow_compiler.pipeline.results import FileResult
from leoflow_compiler.project.config.model import Config

_FRAME = re.compile(r' +File ".*", line \d+')
_RAISE = re.compile(r" {4}(raise|assert)\b")


class RefereeRedactor:
    def __init__(self, result: FileResult, config: Config) -> None:
        self._redactor = redactor_for(result, config)
        self._source = "\n".join(self._redactor.sources.values())

    def error(self, trace: str) -> str:
        lines = []
        # The project's own exception holds nothing but its source's words and its values.
        is_own = False
        for line in trace.split("\n"):
            if _FRAME.match(line):
                is_own = False
                lines.append(line)
                continue
            if _RAISE.match(line):
                is_own = line.strip() in self._source
            lines.append(self._redactor.text(line, HidingLevel.ALL if is_own else HidingLevel.NAMES))
        return "\n".join(lines)

    def difference(self, difference: Difference) -> Difference:
        task_id, field, ours, theirs = difference
        walk = NamedWalk(names_secret, self._leaf)
        sensitive = names_secret(field)
        return Difference(task_id, field, walk.value(ours, sensitive), walk.value(theirs, sensitive))

    def _leaf(self, value: Json, sensitive: bool) -> Json:
        if tag := tag_of(value):
            return {tag: NamedWalk(names_secret, self._leaf).value(value[tag], sensitive)}
        if not isinstance(value, str):
            return value
        if sensitive and may_be_secret(value):
            return MASK
        return self._redactor.text(value, HidingLevel.ALL)
