"""What is left for a person to do."""

from __future__ import annotations

import difflib
import json
from collections.abc import Iterator, Sequence
from dataclasses import replace

from leoflow_compiler.core.diagnostics import Diagnostic, Span
from leoflow_compiler.pipeline.results import FileResult
from leoflow_compiler.tools.fix.changes import Left
from leoflow_compiler.tools.fix.plan import Plan
from leoflow_compiler.tools.fix.trial import artifacts_of

_NO_BACKLOG = ("none", "once", "assets", "continuous")
_CHANGED_DEFAULTS = {
    "schedule": (
        "has no schedule: Airflow 2 ran it daily, and Airflow 3 runs it only when triggered",
        "add `schedule=timedelta(days=1)` to keep that, or `schedule=None`",
    ),
    "catchup": (
        "doesn't set `catchup`: Airflow 2 ran the intervals that it had missed, and Airflow 3 doesn't",
        "add `catchup=True` to keep that, or `catchup=False`",
    ),
    "intervals": (
        "has a cron or timedelta schedule: in Airflow 2 a run's logical date began its data interval, and in "
        "Airflow 3 it is the time of the run",
        "use CronDataIntervalTimetable or DeltaDataIntervalTimetable to keep `ds` and the data intervals",
    ),
}


def is_old_spelling(found: Diagnostic) -> bool:
    return found.rule in ("airflow2-removed", "airflow2-deprecated")


def explained(found: Diagnostic, plan: Plan) -> Diagnostic:
    """A warning that outlived the rewrite says why, in place of recommending `leoflow fix`."""
    if not found.fixable:
        return found
    reasons = _reasons_at(found, plan)
    reason = next((why for name, why in reasons.items() if found.is_about(name)), None)
    reason = reason or "it is passed in a dict or a variable, or its rewrite would change the artifact"
    return replace(found, help=f"{found.manual_help}; not rewritten, as {reason}", fixable=False)


def unwarned(path: str, plan: Plan, warnings: Sequence[Diagnostic]) -> Iterator[Diagnostic]:
    """What a plan leaves in code that evaluation didn't reach."""
    for left in plan.left:
        if not any(one.is_about(left.name) and _is_about(one, left, plan) for one in warnings):
            line, column = plan.source.place(left.node)
            span = Span(path, line, column, line, column)
            yield Diagnostic(
                "not-rewritten", "warning", left.problem, f"not rewritten, as {left.reason}", span
            )


def _reasons_at(found: Diagnostic, plan: Plan) -> dict[str, str]:
    here = {left.name: left.reason for left in plan.left if _is_about(found, left, plan)}
    return plan.reasons | here


def _is_about(found: Diagnostic, left: Left, plan: Plan) -> bool:
    """A warning about an import may point at the statement, or at a use."""
    return "." in left.name or found.line == plan.source.place(left.node)[0]


def changed_defaults(as_2: FileResult, as_3: FileResult) -> Iterator[Diagnostic]:
    """From the same file, compiled with each version's defaults."""
    old_texts = artifacts_of(as_2)
    for artifact in as_3.artifacts:
        new = json.loads(artifact.text)
        kind = new["schedule"]["kind"]
        if artifact.dag_id in old_texts:
            old = json.loads(old_texts[artifact.dag_id])
            reschedules = old["schedule"] != new["schedule"]
            catches_up = (
                old.get("catchup") != new.get("catchup") and old["schedule"]["kind"] not in _NO_BACKLOG
            )
        else:
            # Airflow 2's defaults are refused where they would have it catch up with no start date.
            catches_up = "start_date" not in new and (kind not in _NO_BACKLOG or len(as_3.artifacts) == 1)
            reschedules = catches_up and kind in ("none", "cron", "delta")
        topics = ["schedule" if kind == "none" else "intervals"] if reschedules else []
        topics += ["catchup"] if catches_up else []
        for message, help in map(_CHANGED_DEFAULTS.__getitem__, topics):
            yield Diagnostic(
                "changed-default", "warning", f"`{artifact.dag_id}` {message}", help, artifact.span
            )


def in_old_text(found: Diagnostic, old: bytes, new: bytes) -> Diagnostic:
    """For a file that stays as it is, the line that the finding has there."""
    matcher = difflib.SequenceMatcher(None, old.splitlines(), new.splitlines(), autojunk=False)
    for _, old_start, old_end, start, end in matcher.get_opcodes():
        if start < found.line <= end:
            line = max(min(old_start + found.line - start, old_end), 1)
            return replace(found, span=found.span._replace(line=line, end_line=line))
    return found
