"""Completion, hover, definitions and the outline, from the DAGs that a file builds or serves."""

from __future__ import annotations

import datetime as dt
import os
import re
from collections.abc import Iterable, Sequence

from lsprotocol import types

from leoflow_artifact.airflow.context_keys import template_variables
from leoflow_compiler.analysis.outlines import Outline
from leoflow_compiler.core.diagnostics import Span
from leoflow_compiler.tools.diff.run_times import next_runs
from leoflow_compiler.tools.lsp.cursor import Cursor
from leoflow_compiler.tools.lsp.results import Checked
from leoflow_compiler.tools.lsp.text import Text

# Each matches up to the start of the name that is being typed.
_PULLED_ID = re.compile(
    r"""xcom_pull\(\s*(?:[^()]*\btask_ids\s*=\s*)?(?:[\[(]\s*(?:\\?["'][\w.-]*\\?["']\s*,\s*)*)?\\?["']([\w.-]*)\Z"""
)
_PARAM = re.compile(r"""(?<![\w.])params(?:\.|(?:\[|\.get\()\\?["'])(\w*)\Z""")
_VARIABLE = re.compile(r"""(?<![\w.'"|])(?<!\| )(\w*)\Z""")
_SCHEDULE = re.compile(r"(schedule|schedule_interval|timetable)\s*=")


def completions(text: Text, cursor: Cursor, users: Sequence[Checked]) -> list[types.CompletionItem]:
    before = text.source[: cursor.offset]
    outlines = _outlines_at(text, cursor, users)
    if pulled := _PULLED_ID.search(before):
        ids = [member.id for outline in outlines for member in outline.members if member.operator is not None]
        return _items(ids, "task", text, pulled)
    if text.path.endswith(".py"):
        start = cursor.string[0] if cursor.string else cursor.offset
    else:
        start = 0
    opening = max(before.rfind("{{", start), before.rfind("{%", start))
    if not users or opening <= max(before.rfind("}}"), before.rfind("%}")):
        return []
    if param := _PARAM.search(before, opening):
        return _items((name for outline in outlines for name in outline.params), "param", text, param)
    if variable := _VARIABLE.search(before, opening):
        config = users[0].config
        return _items(template_variables(config.airflow_version if config else 3), "context", text, variable)
    return []


def _items(names: Iterable[str], detail: str, text: Text, typed: re.Match[str]) -> list[types.CompletionItem]:
    items = []
    for name in sorted(set(names)):
        edit = text.edit(typed.start(1), typed.end(1), name)
        items.append(
            types.CompletionItem(name, kind=types.CompletionItemKind.Value, detail=detail, text_edit=edit)
        )
    return items


def definitions(text: Text, cursor: Cursor, users: Sequence[Checked]) -> list[Span]:
    """Of the task or the template file that is named between quotes."""
    line_start = text.source.rfind("\n", 0, cursor.offset) + 1
    left = re.search(r"""["']([^"'\\]*)\Z""", text.source[line_start : cursor.offset])
    right = re.match(r"""([^"'\\\n]*)\\?["']""", text.source[cursor.offset :])
    if not left or not right:
        return []
    name = left[1] + right[1]
    spans: set[Span] = set()
    for outline in _outlines_at(text, cursor, users):
        spans.update(member.span for member in outline.members if member.id == name)
    ending = os.sep + os.path.normpath(name).lstrip(os.sep)
    for checked in users:
        spans.update(Span(path) for path in checked.reads if path.endswith(ending) and os.path.isfile(path))
    return sorted(spans)


def hover(text: Text, cursor: Cursor, users: Sequence[Checked]) -> str | None:
    """The next runs, on a schedule's keyword or value."""
    # From the word's end, so that the call's argument holds the whole keyword.
    call = Cursor(text.source, cursor.word_end).call()
    if not call or not (_SCHEDULE.match(call.argument) or _SCHEDULE.match(cursor.code, cursor.word_start)):
        return None
    parts = []
    for outline in _outlines_at(text, cursor, users)[:5]:
        runs = next_runs(outline.dag, dt.datetime.now(dt.UTC))
        name = f"`{outline.dag.dag_id}`"
        if runs is None:
            parts.append(f"The next runs of {name} aren't known when compiling.")
        elif not runs:
            parts.append(f"{name} has no coming run by the clock.")
        else:
            parts.append("\n".join([f"Next runs of {name}:", "", *(f"- {run}" for run in runs)]))
    return "\n\n".join(parts) or None


def _outlines_at(text: Text, cursor: Cursor, users: Sequence[Checked]) -> list[Outline]:
    """The DAGs that are made nearest above the cursor, or else all."""
    outlines = [outline for checked in users for outline in checked.outlines]
    line = text.position_of(cursor.offset).line + 1
    above = [one for one in outlines if one.span.file == text.path and one.span.line <= line]
    if not above:
        return outlines
    nearest = max(outline.span.line for outline in above)
    return [outline for outline in above if outline.span.line == nearest]


def symbols(text: Text, outlines: Sequence[Outline]) -> list[types.DocumentSymbol]:
    found = []
    for outline in outlines:
        place = text.range_of(outline.span if outline.span.file == text.path else Span(text.path))
        children = _members(text, outline, None, place)
        found.append(_symbol(outline.dag.dag_id, "DAG", types.SymbolKind.Module, place, children))
    return found


def _members(
    text: Text, outline: Outline, group: str | None, outer: types.Range
) -> list[types.DocumentSymbol]:
    """One that a helper makes is shown at its parent's place."""
    found = []
    for member in outline.members:
        if member.group != group:
            continue
        place = text.range_of(member.span) if member.span.file == text.path else outer
        if member.operator is None:
            children = _members(text, outline, member.id, place)
            found.append(_symbol(member.id, "group", types.SymbolKind.Namespace, place, children))
        else:
            found.append(_symbol(member.id, member.operator, types.SymbolKind.Function, place, []))
    return sorted(found, key=lambda symbol: symbol.selection_range.start)


def _symbol(
    name: str, detail: str, kind: types.SymbolKind, place: types.Range, children: list[types.DocumentSymbol]
) -> types.DocumentSymbol:
    ranges = [place, *(child.range for child in children)]
    whole = types.Range(min(one.start for one in ranges), max(one.end for one in ranges))
    return types.DocumentSymbol(
        name=name, detail=detail, kind=kind, range=whole, selection_range=place, children=children
    )
