"""The quick fixes of one finding that need no compile."""

from __future__ import annotations

import contextlib
import difflib
import io
import re
import tokenize
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml
from lsprotocol import types

from leoflow_compiler.check.ignore import refusal_to_ignore
from leoflow_compiler.check.registry import rules_of
from leoflow_compiler.core.diagnostics import Diagnostic
from leoflow_compiler.project.config.model import CONFIG_NAME, Config
from leoflow_compiler.project.dependencies.connectors import short_name
from leoflow_compiler.tools.lsp.settings import with_settings
from leoflow_compiler.tools.lsp.text import Text
from leoflow_shim.core.suggest import suggestions_in

_BETWEEN_STATEMENTS = (tokenize.NL, tokenize.COMMENT, tokenize.INDENT, tokenize.DEDENT)


class Fix(NamedTuple):
    title: str
    path: str
    edit: types.TextEdit


def suggested_names(found: Diagnostic, text: Text) -> Iterator[Fix]:
    """Offered only where the misspelt name stands exactly once in the finding's text."""
    start, end = text.offsets_of(found.span)
    quoted = re.findall(r"""[`'"]([\w.-]+)(?=[`'"])""", found.message)
    for meant in suggestions_in(found.help):
        names = {*quoted, *(name.rpartition(".")[2] for name in quoted)} - {meant, ""}
        for wrong in difflib.get_close_matches(meant, sorted(names), n=1, cutoff=0.3):
            before = r"(?<![\w.])" if "." in meant else r"(?<!\w)"
            places = list(re.compile(rf"{before}{re.escape(wrong)}(?!\w)").finditer(text.source, start, end))
            if len(places) == 1:
                yield Fix(f"Change to `{meant}`", text.path, text.edit(*places[0].span(), meant))


def in_settings(found: Diagnostic, config: Config, settings: Text) -> Iterator[Fix]:
    additions: dict[str, dict[str, Any]] = {}
    for package in found.names("provider"):
        if name := short_name(package):
            key = "providers" if config.providers else "connectors"
            additions[f"Declare `{name}` in {CONFIG_NAME}"] = {key: [name]}
    if pin := re.search(r"`(compile: \{.*?\})`", found.help):
        with contextlib.suppress(yaml.YAMLError):
            additions[f"Add a pin to {CONFIG_NAME}, for you to fill in"] = yaml.safe_load(pin[1])
    for title, addition in additions.items():
        if new := with_settings(settings.source, addition, settings.newline):
            yield Fix(title, settings.path, settings.edit_to(new))


def ignoring(found: Diagnostic, config: Config, text: Text) -> Iterator[Fix]:
    if not text.path.endswith(".py") or refusal_to_ignore(found.rule, rules_of(config)):
        return
    if first := _first_token(text.source, found.line):
        line, column = first.start
        place = text.offset_at(line)
        comment = f"{first.line[:column]}# leoflow: ignore[{found.rule}]{text.newline}"
        yield Fix(f"Ignore `{found.rule}` here", text.path, text.edit(place, place, comment))


def _first_token(source: str, line: int) -> tokenize.TokenInfo | None:
    """Of the statement that covers a line. Above it a comment is safe, as it isn't inside a string."""
    first = None
    with contextlib.suppress(SyntaxError, tokenize.TokenError):
        for token in tokenize.generate_tokens(io.StringIO(source, newline=None).readline):
            if token.type == tokenize.NEWLINE:
                if token.start[0] >= line:
                    return first if first and first.start[0] <= line else None
                first = None
            elif token.type not in _BETWEEN_STATEMENTS:
                first = first or token
    return None
