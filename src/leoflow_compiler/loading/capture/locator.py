"""From the shim's places to the spans that messages show."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Mapping

from leoflow_compiler.core.diagnostics import Diagnostic, Note, Span
from leoflow_compiler.loading.parse.source import SourceFile
from leoflow_shim.core.findings import Finding
from leoflow_shim.core.places import Place


class Locator:
    def __init__(self, sources: Mapping[str, SourceFile]) -> None:
        self.sources = sources
        self._entries: dict[tuple[str, str], list[Span]] = {}

    def span(self, place: Place, argument: str | None = None) -> Span:
        source = self.sources.get(place.file)
        if source is None:
            return Span(place.file, place.line, place.column + 1, place.end_line, place.end_column + 1)
        part = source.parts_at(place).get(argument or "")
        return source.span_of(part) if part else source.span(place)

    def arguments(self, place: Place | None) -> dict[str, Span]:
        """Each keyword of the call at this place."""
        if place is None or (source := self.sources.get(place.file)) is None:
            return {}
        return {name: source.span_of(part) for name, part in source.parts_at(place).items()}

    def entry(self, key: str) -> Span | None:
        """Where a dict has this key, if only one does."""
        holders = [source for source in self.sources.values() if source.facts.entries.get(key)]
        if len(holders) != 1 or len(holders[0].facts.entries[key]) != 1:
            return None
        return holders[0].span_of(*holders[0].facts.entries[key][0])

    def last_entry(self, key: str, file: str, line: int) -> Span | None:
        """Of the dicts in this file that have this key, the last up to this line."""
        if (key, file) not in self._entries:
            source = self.sources.get(file)
            spans = [source.span_of(*ends) for ends in source.facts.entries.get(key, ())] if source else []
            self._entries[key, file] = sorted(spans)
        spans = self._entries[key, file]
        count = bisect_right(spans, line, key=lambda span: span.line)
        return spans[count - 1] if count else None

    def diagnostic(self, finding: Finding) -> Diagnostic:
        span = self.span(finding.place, finding.argument)
        if finding.argument and finding.argument not in self.arguments(finding.place):
            span = self.entry(finding.argument) or span
        notes = tuple(Note(message, self.span(place, finding.argument)) for message, place in finding.notes)
        return Diagnostic(
            finding.rule,
            finding.severity,
            finding.message,
            finding.help,
            span,
            notes,
            cause=finding.cause,
            subjects=finding.subjects,
            fixable=finding.fixable,
            renames=finding.renames,
            settings=finding.settings,
        )
