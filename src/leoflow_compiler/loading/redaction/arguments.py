"""Keeps a secret that was read from a data file out of the artifact."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from leoflow_artifact.airflow.sensitive import SHORTEST_SECRET, is_sensitive
from leoflow_artifact.values import Json, decode, tag_of
from leoflow_compiler.loading.redaction.encoded import NamedWalk
from leoflow_compiler.loading.redaction.files import DataFile
from leoflow_compiler.loading.redaction.patterns import IN_VALUE, STRING, find_known, find_secrets, replaced
from leoflow_compiler.loading.redaction.words import words_of

_TEMPLATE = re.compile(r"(\w+ )?\{\{[^{}]*\}\}")
_TOKEN = re.compile(rf"(?P<literal>{STRING}|\b\d+\b)|\w+|[^\s\w]")
_SCALAR_TAGS = ("$bytes", "$str", "$int", "$decimal", "$uuid")


class FileSecrets:
    """Turns such a value into a run-time value that names the file. The task then runs from source."""

    def __init__(self, files: Sequence[DataFile], source: str) -> None:
        self._files, self._source = files, source

    def without(self, name: str, value: Json) -> Json:
        return NamedWalk(is_sensitive, self._leaf).value(value, is_sensitive(name))

    def _leaf(self, value: Json, sensitive: bool) -> Json:
        tag = tag_of(value)
        if tag == "$runtime":
            return {tag: replaced(value[tag], self._in_expression(value[tag], sensitive))}
        text = _text_of(value)
        if origin := self._origin(text, sensitive):
            return {"$runtime": origin}
        return value

    def _in_expression(self, text: str, sensitive: bool) -> Iterator[tuple[int, int, str]]:
        """An expression isn't always valid Python, so this goes by its tokens."""
        # For each open bracket, whether it stands under a sensitive name.
        outer = [sensitive]
        previous = ""
        for token in _TOKEN.finditer(text):
            if token["literal"]:
                if origin := self._origin(token[0].strip("'\""), sensitive):
                    yield token.start(), token.end(), origin
            elif token[0] in "=:":
                sensitive = sensitive or is_sensitive(previous)
            elif token[0] in "([{":
                outer.append(sensitive)
            elif token[0] in ")]}" and len(outer) > 1:
                sensitive = outer.pop()
            elif token[0] == ",":
                # As in `setdefault('password', value)` and `name='PASSWORD', value=value`.
                sensitive = outer[-1] or (previous.endswith(("'", '"')) and is_sensitive(previous))
            previous = token[0]

    def _origin(self, text: str, sensitive: bool) -> str | None:
        if not text.strip() or _TEMPLATE.fullmatch(text):
            return None
        for file in self._files:
            for match in find_known(text, file.named_secrets):
                if match.value not in self._source:
                    return _read_from([file])
        parts = [text] if sensitive else [match.value for match in find_secrets(text, IN_VALUE)]
        for part in parts:
            if holders := self._holders(part):
                return _read_from(holders)
        return None

    def _holders(self, text: str) -> Sequence[DataFile]:
        """The files that the text may come from. None if the source accounts for it."""
        if repr(text) in self._source or f'"{text}"' in self._source:
            return []
        if text.isdigit() and (len(text) < SHORTEST_SECRET or text in self._source_words):
            return []
        if holders := [file for file in self._files if file.line_of(text)]:
            return holders
        unknown = [word for word in words_of(text) if word not in self._source_words]
        if not unknown:
            return []
        longest = max(unknown, key=len)
        # What no file holds may have been encoded on the way.
        return [file for file in self._files if file.line_of(longest)] or self._files

    @cached_property
    def _source_words(self) -> frozenset[str]:
        return frozenset(words_of(self._source))


def _text_of(value: Json) -> str:
    tag = tag_of(value)
    if tag == "$concat":
        return "".join(part for part in value[tag] if isinstance(part, str))
    if tag in _SCALAR_TAGS:
        value = decode(value)
    elif type(value) not in (str, int):
        return ""
    return value.decode("latin-1") if isinstance(value, bytes) else str(value)


def _read_from(files: Sequence[DataFile]) -> str:
    return f"<read from {' or '.join(file.name for file in files)}>"
