"""Takes secrets out of a message, and names the variable or the file in their place.

A secret may be cut or encoded before a message quotes it, so looking for its text isn't enough. Once a file
has seen a secret, a quoted word stays only if it is known to be public.
"""

from __future__ import annotations

import enum
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from leoflow_artifact.airflow.sensitive import SHORTEST_SECRET
from leoflow_compiler.core.diagnostics import Diagnostic, Note, Span
from leoflow_compiler.loading.redaction.files import DataFile
from leoflow_compiler.loading.redaction.literals import distinctive_secrets
from leoflow_compiler.loading.redaction.patterns import (
    IN_CODE,
    STRING,
    find_known,
    find_secrets,
    masked,
    replaced,
)
from leoflow_compiler.loading.redaction.placeholders import HIDDEN, placeholder
from leoflow_compiler.loading.redaction.words import own_words, words_in_source, words_of

_PIECE = re.compile(rf"{HIDDEN.pattern}|(?P<string>{STRING})|`|(?:(?!<hidden: )[^\s`'\"()\[\]{{}},])+")
# Their messages quote names from the catalog, which neither the project nor leoflow's code need hold.
_CATALOG_RULES = ("airflow2-", "missing-argument", "unsupported-feature")
_SHORTEST_WORD = 3
_PROSE = re.compile(r"[A-Za-z][a-z-]*")
_EXCEPTION = re.compile(r"^[A-Z]\w+(?=: |$)")


class HidingLevel(enum.IntEnum):
    """Where a word is hidden just for being unknown. Each includes those before it."""

    STRINGS = 1
    # In backticks.
    NAMES = 2
    # Whatever doesn't look like a word of prose.
    VALUES = 3
    ALL = 4


@dataclass
class Redactor:
    """Knows what one DAG file may have learnt that is secret, and what is public anyway."""

    # The text of each pin from a file, by name.
    pins: Mapping[str, str]
    # The names of those whose value the file's code got to see.
    revealed: Sequence[str]
    files: Sequence[DataFile]
    # The project's modules that were loaded, by path.
    sources: Mapping[str, str]
    # Besides the source: ids, paths, settings and templates.
    public_texts: Sequence[str]

    def diagnostic(self, found: Diagnostic) -> Diagnostic:
        if found.rule == "undeclared-provider":
            # It names only a package, which `init` must be able to read back.
            return found
        reach = self._reach(found)
        message = self.text(found.message, reach)
        cause = found.cause and self.text(found.cause, reach)
        notes = tuple(self._located(self.text(note.message, reach), note.span) for note in found.notes)
        message, span = self._located(message, found.span)
        # A traceback quotes only leoflow's own code.
        help = found.help if found.rule == "internal-error" else self.text(found.help, HidingLevel.STRINGS)
        # A name that was hidden in the text must not live on in the data, which is cached.
        subjects = tuple(one for one in found.subjects if one.name in message or one.name in (cause or ""))
        if help != found.help:
            found = replace(found, renames=(), settings=())
        renames = tuple(one for one in found.renames if self._may_keep(one.written, message))
        found = replace(found, renames=renames)
        return replace(
            found, message=message, help=help, span=span, notes=notes, cause=cause, subjects=subjects
        )

    def may_hold_secret(self, text: str) -> bool:
        # At the start of a message, a word with a capital would pass for the name of an exception.
        text = f" {text}"
        return self.text(text, HidingLevel.ALL) != text

    def _may_keep(self, name: str, message: str) -> bool:
        if name.lower() in message.lower():
            return True
        return name.lower() in self._public and not self.may_hold_secret(name)

    def _located(self, message: str, span: Span) -> Note:
        """A report would quote the line of a data file, so it gets only the number."""
        if span != Span(span.file) and any(file.path == span.file for file in self._settings):
            return Note(f"{message} (line {span.line})", Span(span.file))
        return Note(message, span)

    def text(self, text: str, reach: HidingLevel) -> str:
        text = masked(text, find_known(text, self._written_secrets))
        if self.pins or self._settings:
            text = replaced(text, self._whole_pins(text))
            text = replaced(text, self._hidden_pieces(text, reach))
        return masked(text, find_secrets(text, IN_CODE))

    def _whole_pins(self, text: str) -> Iterator[tuple[int, int, str]]:
        for name, pin in self.pins.items():
            for match in find_known(text, [pin]):
                is_prose = pin.isalpha() and pin.lower() in own_words()
                if not is_prose and pin.lower() not in self._public:
                    yield match.start, match.end, placeholder(name)

    def _hidden_pieces(self, text: str, reach: HidingLevel) -> Iterator[tuple[int, int, str]]:
        in_backticks = False
        exception = _EXCEPTION.match(text)
        for piece in _PIECE.finditer(text, exception.end() if exception else 0):
            start, end = piece.span()
            origin = None
            if piece[0] == "`":
                in_backticks = not in_backticks
            elif piece["string"]:
                start, end = start + 1, end - 1
                origin = self._origin(text[start:end], quoted=True, strict=True)
            else:
                is_name = in_backticks and reach >= HidingLevel.NAMES
                end = start + len(piece[0].rstrip(".:;?"))
                is_value = reach >= HidingLevel.VALUES and not _PROSE.fullmatch(text[start:end])
                strict = is_name or is_value or reach == HidingLevel.ALL
                origin = self._origin(text[start:end], quoted=is_name, strict=strict)
            if origin:
                yield start, end, placeholder(origin)

    def _origin(self, piece: str, *, quoted: bool, strict: bool) -> str | None:
        """Where the piece comes from, unless it is public."""
        piece = HIDDEN.sub(" ", piece).strip()
        words = words_of(piece)
        unknown = [word for word in words if word not in self._public_words]
        is_ours = all(word in own_words() for word in unknown)
        # A whole value counts even if its words are common ones, but a word of our prose doesn't.
        is_prose = is_ours and not quoted and piece.replace("-", "").isalpha()
        may_be_value = len(piece) >= SHORTEST_SECRET and not is_prose
        if may_be_value and (origin := self._holder_of(piece)) and piece.lower() not in self._public:
            return origin
        if is_ours:
            return None
        unknown = [word for word in unknown if word not in own_words()]
        for word in sorted(unknown, key=len, reverse=True):
            if len(word) >= _SHORTEST_WORD and (origin := self._holder_of(word)):
                return origin
        # Small numbers are counts and positions.
        if strict and any(len(word) > _SHORTEST_WORD or not word.isdigit() for word in unknown):
            return " or ".join([*self.revealed, *(file.name for file in self._settings)])
        return None

    def _holder_of(self, text: str) -> str | None:
        for name in (*self.revealed, *self.pins):
            if text.lower() in self.pins.get(name, "").lower():
                return name
        for file in self._settings:
            if line := file.line_of(text):
                return f"{file.name}:{line}"
        return None

    def _reach(self, found: Diagnostic) -> HidingLevel:
        if found.rule.startswith(_CATALOG_RULES):
            return HidingLevel.STRINGS
        if found.rule == "load-error":
            # The project's own exception, or one with a single word, has no library's prose in it.
            is_bare = self._is_raise(found.span) or found.message.count(" ") == 1
            return HidingLevel.ALL if is_bare else HidingLevel.VALUES
        return HidingLevel.VALUES if found.rule.startswith("invalid-") else HidingLevel.NAMES

    def _is_raise(self, span: Span) -> bool:
        lines = self.sources.get(span.file, "").split("\n")
        return bool(re.search(r"\b(raise|assert)\b", "".join(lines[span.line - 1 : span.line])))

    @cached_property
    def _settings(self) -> list[DataFile]:
        return [file for file in self.files if not file.defines_tasks]

    @cached_property
    def _written_secrets(self) -> set[str]:
        secrets: set[str] = set()
        for source in self.sources.values():
            secrets |= distinctive_secrets(source)
        for file in self.files:
            if file.defines_tasks:
                secrets |= file.named_secrets
        return secrets

    @cached_property
    def _public_besides_source(self) -> str:
        texts = [*self.public_texts, *self.pins]
        for file in self.files:
            texts += [file.name, file.text if file.defines_tasks else file.keys]
        return "\n".join(texts).lower()

    @cached_property
    def _public(self) -> str:
        return "\n".join([*map(str.lower, self.sources.values()), self._public_besides_source])

    @cached_property
    def _public_words(self) -> set[str]:
        return set(words_of(self._public_besides_source)).union(*map(words_in_source, self.sources.values()))
