"""The quick fixes of one finding that need no compile."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from lsprotocol import types

from leoflow_compiler.check.ignore import refusal_to_ignore
from leoflow_compiler.check.registry import rules_of
from leoflow_compiler.core.diagnostics import Diagnostic, Span
from leoflow_compiler.project.config.model import CONFIG_NAME, Config
from leoflow_compiler.tools.lsp.settings import with_setting
from leoflow_compiler.tools.lsp.template_names import places_in_jinja
from leoflow_compiler.tools.lsp.text import Splice, Text
from leoflow_shim.core.problems import Rename

_ABOUT_IMPORTS = ("unknown-import", "unknown-operator", "undeclared-import")


class Fix(NamedTuple):
    title: str
    path: str
    edits: list[types.TextEdit]


def suggested_names(found: Diagnostic, span: Span, text: Text) -> Iterator[Fix]:
    """`span` is the finding's own, or its line in a template file."""
    start, end = text.offsets_of(span)
    for rename in found.renames:
        if text.path.endswith(".py"):
            splices = _in_python(found, text, start, end, rename)
        else:
            splices = _in_other_file(found, text, start, end, rename)
        # An edit in the wrong place would do harm, so the text is compared once more.
        if splices and all(
            text.source[one.start : one.end].lower() == rename.written.lower() for one in splices
        ):
            yield Fix(f"Change to `{rename.meant}`", text.path, [text.edit(*one) for one in splices])


def _in_python(found: Diagnostic, text: Text, start: int, end: int, rename: Rename) -> list[Splice]:
    from leoflow_compiler.tools.lsp.tokens import tokens_of

    tokens = tokens_of(text)
    if tokens is None:
        return []
    if found.rule in _ABOUT_IMPORTS:
        return tokens.rename_import(start, end, rename)
    return tokens.rename_in_call(start, end, rename)


def _in_other_file(found: Diagnostic, text: Text, start: int, end: int, rename: Rename) -> list[Splice]:
    if found.rule in ("invalid-config", "config-mismatch"):
        # The span is that of one key or value.
        scalar = re.compile(rf"""["']?({re.escape(rename.written)})["']?""").fullmatch(
            text.source, start, end
        )
        return [Splice(*scalar.span(1), rename.meant)] if scalar else []
    places = places_in_jinja(text.source, 0, len(text.source), rename)
    return [Splice(first, last, rename.meant) for first, last in places if start <= first < end]


def in_settings(found: Diagnostic, settings: Text) -> Iterator[Fix]:
    source = settings.source
    for setting in found.settings:
        source = with_setting(source, setting, settings.newline) or source
    if source == settings.source:
        return
    if found.names("provider"):
        title = f"Declare `{found.settings[0].value}` in {CONFIG_NAME}"
    else:
        title = f"Add a pin to {CONFIG_NAME}, for you to fill in"
    yield Fix(title, settings.path, settings.edits_to(source))


def ignoring(found: Diagnostic, config: Config, text: Text) -> Iterator[Fix]:
    if not text.path.endswith(".py") or refusal_to_ignore(found.rule, rules_of(config)):
        return
    from leoflow_compiler.tools.lsp.tokens import tokens_of

    tokens = tokens_of(text)
    if tokens and (line := tokens.statement_at(found.line)):
        place = text.offset_at(line)
        comment = f"{text.indent_of(line)}# leoflow: ignore[{found.rule}]{text.newline}"
        yield Fix(f"Ignore `{found.rule}` here", text.path, [text.edit(place, place, comment)])
