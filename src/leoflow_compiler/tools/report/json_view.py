"""Diagnostics as one JSON document."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import TextIO

from leoflow_compiler.core.diagnostics import Diagnostic, Span
from leoflow_compiler.core.paths import shown


def write(diagnostics: Sequence[Diagnostic], stream: TextIO, **more: object) -> None:
    entries = [
        {
            "rule": found.rule,
            "severity": found.severity,
            "message": found.message,
            "help": found.help,
            **_place(found.span),
            "notes": [{"message": note.message, **_place(note.span)} for note in found.notes],
        }
        for found in diagnostics
    ]
    stream.write(json.dumps({"diagnostics": entries, **more}, indent=2) + "\n")


def _place(span: Span) -> dict[str, object]:
    return {**span._asdict(), "file": shown(span.file)}
