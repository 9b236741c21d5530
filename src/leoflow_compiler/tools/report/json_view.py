"""Diagnostics as one JSON document."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import TextIO

from leoflow_compiler.core.diagnostics import Diagnostic, Span
from leoflow_compiler.core.paths import shown
from leoflow_compiler.tools.report.reach import others


def write(diagnostics: Sequence[Diagnostic], stream: TextIO, **more: object) -> None:
    entries = [
        {
            "rule": found.rule,
            "severity": found.severity,
            "message": found.message,
            "help": found.help,
            **_place(found.span),
            "notes": [
                {"message": note.message, **_place(note.span)} for note in (*found.notes, *others(found))
            ],
            **_reach(found),
        }
        for found in diagnostics
    ]
    stream.write(json.dumps({"diagnostics": entries, **more}, indent=2) + "\n")


def _reach(found: Diagnostic) -> dict[str, object]:
    keys: dict[str, object] = {}
    if found.reach and len(found.reach.dag_files) > 1:
        keys["dags"] = found.reach.dags
        keys["dag_files"] = [shown(file) for file in found.reach.dag_files]
    if found.reach and found.reach.profiles:
        keys["profiles"] = found.reach.profiles
    return keys


def _place(span: Span) -> dict[str, object]:
    return {**span._asdict(), "file": shown(span.file)}
