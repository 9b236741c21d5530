"""A diff as one JSON document. docs/diff.md promises its shape."""

from __future__ import annotations

import json
from typing import TextIO

from leoflow_artifact.values import Json
from leoflow_compiler.tools.diff.changes import ABSENT, Change, Diff
from leoflow_compiler.tools.diff.lines import line_diff


def write(diff: Diff, stream: TextIO) -> None:
    document = {
        "changes": [_change(change) for change in diff.changes],
        "code_compared": diff.code_compared,
        "not_compared": diff.not_compared,
        "errors": [problem._asdict() for problem in diff.problems],
        "notes": diff.notes,
        "untraced": [one._asdict() for one in diff.untraced],
        "consequences": [one._asdict() for one in diff.consequences],
    }
    if diff.profiles:
        document["profiles"] = diff.profiles
    stream.write(json.dumps(document, indent=2) + "\n")


def _change(change: Change) -> dict[str, Json]:
    texts = change.texts()
    entry = {
        "kind": change.kind,
        "dags": change.dags,
        "field": change.field or ABSENT,
        "old": change.old,
        "new": change.new,
        "reordered": change.reordered or ABSENT,
        "profiles": change.profiles or ABSENT,
        "old_name": change.old_name or ABSENT,
        "lines": line_diff(*texts) if texts else ABSENT,
    }
    return {key: value for key, value in entry.items() if value is not ABSENT}
