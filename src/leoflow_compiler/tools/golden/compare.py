"""What is wrong with the artifacts that a repository keeps under review."""

from __future__ import annotations

import itertools
import json
import os
from collections.abc import Iterator, Sequence

from leoflow_artifact.document import SCHEMA_VERSION, from_document
from leoflow_compiler.check.rules.orphaned_artifact import RULE as ORPHANED
from leoflow_compiler.check.rules.stale_artifact import RULE as STALE
from leoflow_compiler.core import git_index
from leoflow_compiler.core.artifact_file import parse_artifact
from leoflow_compiler.core.diagnostics import Diagnostic, Span, UsageError
from leoflow_compiler.core.paths import ARTIFACT_NAME, shown
from leoflow_compiler.tools.diff.compare import compare
from leoflow_compiler.tools.diff.lines import line_diff
from leoflow_compiler.tools.diff.outline import sections
from leoflow_compiler.tools.diff.sides import Side
from leoflow_compiler.tools.golden.orphans import Stored
from leoflow_compiler.tools.golden.output import Placement

_MOST_LINES = 40


def stale(placement: Placement) -> Diagnostic:
    artifact, path, _ = placement
    if not os.path.isfile(path):
        return STALE.at(artifact.span, f"{shown(path)} is missing", "run `leoflow compile`")
    with open(path, "rb") as file:
        change = _change(file.read(), artifact.text, path)
    lines = list(itertools.islice(change, _MOST_LINES))
    if more := sum(1 for _ in change):
        lines.append(f"and {more} more lines")
    help = "\n".join(["run `leoflow compile`, which makes this change:", *lines])
    return STALE.at(artifact.span, f"{shown(path)} is out of date", help)


def _change(old: bytes, new: str, path: str) -> Iterator[str]:
    """In the DAG's terms; line by line if it is no artifact of ours, or only its layout differs."""
    cause = []
    try:
        dags = [from_document(parse_artifact(data, shown(path))) for data in (old, new.encode())]
    except UsageError as error:
        # No reader takes the control plane's format, however sound the file is.
        cause = [str(error)] if json.loads(new)["schema_version"] == SCHEMA_VERSION else []
    else:
        diff = compare(Side({dags[0].dag_id: dags[0]}), Side({dags[1].dag_id: dags[1]}))
        if diff.changes:
            return (line for section in sections(diff) for line in section.lines)
    return itertools.chain(cause, line_diff(old.decode(errors="replace"), new))


def orphaned(stored: Stored) -> Diagnostic:
    source = stored.source or "its source"
    message = f"{shown(stored.path)} is an orphan: {source} is gone, or no longer defines `{stored.dag_id}`"
    if stored.is_stray:
        message = f"{shown(stored.path)} is an orphan: it isn't in the folder of one of the `profiles`"
    return ORPHANED.at(
        Span(stored.path), message, "compile with --prune to remove it, once no DAG file has errors"
    )


def unstaged(placements: Sequence[Placement]) -> Iterator[Diagnostic]:
    """A commit would hold the source without these, however often the hook is run."""
    spans = {placement.path: placement.artifact.span for placement in placements}
    removed = [path for path in git_index.deleted() if os.path.basename(path) == ARTIFACT_NAME]
    for path in [*git_index.unstaged(spans), *sorted(removed)]:
        change = "was removed, and that" if path in removed else "is up to date now, but"
        help = f"review it, then run: git add {shown(path)}"
        yield STALE.at(spans.get(path, Span(path)), f"{shown(path)} {change} isn't staged", help)
