"""What is left for a person to do."""

from __future__ import annotations

import difflib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from leoflow_compiler.check.migration import is_about_migration
from leoflow_compiler.core.diagnostics import Diagnostic, Span
from leoflow_compiler.tools.fix.changes import Left
from leoflow_compiler.tools.fix.plan import Plan


def is_old_spelling(found: Diagnostic) -> bool:
    return is_about_migration(found.rule)


def explained(found: Diagnostic, plan: Plan) -> Diagnostic:
    """A warning that outlived the rewrite says why, in place of recommending `leoflow fix`."""
    reasons = _reasons_at(found, plan)
    reason = next((why for name, why in reasons.items() if found.is_about(name)), None)
    if not (found.fixable or reason):
        return found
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


def in_old_text(found: Diagnostic, old: bytes, new: bytes) -> Diagnostic:
    """For a file that stays as it is, the line that the finding has there."""
    lines = _old_lines(old, new)
    if not 0 < found.line <= len(lines):
        return found
    line = lines[found.line - 1]
    return replace(found, span=found.span._replace(line=line, end_line=line))


@lru_cache(maxsize=4)
def _old_lines(old: bytes, new: bytes) -> list[int]:
    """For each line of the new text."""
    lines = []
    matcher = difflib.SequenceMatcher(None, old.splitlines(), new.splitlines())
    for _, old_start, old_end, start, end in matcher.get_opcodes():
        lines += [max(min(old_start + count + 1, old_end), 1) for count in range(end - start)]
    return lines
