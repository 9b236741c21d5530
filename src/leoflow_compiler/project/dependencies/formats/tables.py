"""Package files in TOML or JSON."""

from __future__ import annotations

import json
import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from leoflow_compiler.core.diagnostics import Span
from leoflow_compiler.project.config.model import mistake, refusal
from leoflow_compiler.project.config.text import read_text

Table = dict[str, Any]


class TableFile:
    """Its tables are shared, so don't change them."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._text = read_text(path)
        is_json = path.endswith("Pipfile.lock")
        try:
            self.top = _parsed(self._text, is_json)
        except (ValueError, RecursionError) as error:
            line = re.search(r"line (\d+)", str(error))
            number = int(line[1]) if line else 1
            message = f"invalid {'JSON' if is_json else 'TOML'}: {error}"
            raise refusal(mistake(Span(path, number, 1, number), message, "fix the file")) from None

    def table(self, *keys: str) -> Table:
        found = self.top
        for key in keys:
            found = found.get(key, {})
        return found

    def span_of(self, text: str) -> Span:
        """Of the first line that has this text, since the parsers keep no places."""
        line = self._text.count("\n", 0, max(self._text.find(text), 0)) + 1
        return Span(self.path, line, 1, line)


@contextmanager
def opened(path: str) -> Iterator[TableFile]:
    """A value of the wrong type, met inside the block, is the file's mistake."""
    try:
        yield TableFile(path)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        message = f"the file isn't laid out as its format requires ({type(error).__name__})"
        raise refusal(mistake(Span(path), message, "check it with the tool that it belongs to")) from None


def listed(value: Any) -> list[Any]:
    if not isinstance(value, list):
        raise TypeError("a list was expected")
    return value


@lru_cache(maxsize=8)
def _parsed(text: str, is_json: bool) -> Table:
    table: Table = json.loads(text) if is_json else tomllib.loads(text)
    return table


def git_address(url: str, revision: str | None, subdirectory: str | None) -> str:
    """As pip writes it."""
    if "://" not in url:
        url = "ssh://" + url.replace(":", "/", 1)
    address = "git+" + url.removeprefix("git+")
    if revision:
        address += f"@{revision}"
    if subdirectory:
        address += f"#subdirectory={subdirectory}"
    return address
