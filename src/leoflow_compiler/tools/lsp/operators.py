"""Completion and hover from the catalog."""

from __future__ import annotations

import re
from functools import lru_cache

from lsprotocol import types

from leoflow_compiler.catalog.operator_records import BASE_OPERATOR, BASE_SENSOR
from leoflow_compiler.catalog.reader import Catalog
from leoflow_compiler.tools.catalog_browser import CatalogEntry, find, search, summarize, templated_arguments
from leoflow_compiler.tools.lsp.cursor import Cursor
from leoflow_compiler.tools.lsp.text import Text
from leoflow_shim.core.facts import Parameter


def completions(text: Text, cursor: Cursor, catalog: Catalog) -> list[types.CompletionItem]:
    if cursor.string or cursor.in_comment or cursor.code[: cursor.word_start].endswith("."):
        return []
    typed = cursor.source[cursor.word_start : cursor.offset]
    call = cursor.call()
    if (
        call
        and not call.nested
        and call.argument == typed
        and (entry := _named(call.callee, cursor, catalog))
    ):
        return _arguments(entry, call.keywords, catalog)
    line = cursor.code[cursor.code.rfind("\n", 0, cursor.offset) + 1 : cursor.offset]
    if not typed[:1].isupper() or re.match(r"\s*(from|import)\s", line):
        return []
    return _classes(typed, text, cursor, catalog)


def hover(cursor: Cursor, catalog: Catalog) -> str | None:
    if cursor.string or cursor.in_comment or not cursor.word:
        return None
    call = cursor.call()
    if call and re.match(r"\s*=(?!=)", cursor.code[cursor.word_end :]):
        entry = _named(call.callee, cursor, catalog)
        if entry and (parameter := _all_parameters(entry, catalog).get(cursor.word)):
            return f"`{cursor.word}` of `{entry.name}`: {_about(cursor.word, parameter, entry)}"
        return None
    entry = _named(cursor.word, cursor, catalog)
    if entry is None:
        return None
    lines = [
        f"```python\n{summarize(entry)['import']}\n```",
        f"From {entry.provider or 'Airflow itself'}.",
        "",
    ]
    for name, parameter in _own_parameters(entry).items():
        lines.append(f"- `{name}`: {_about(name, parameter, entry)}")
    return "\n".join(lines)


@lru_cache(maxsize=4)
def _entries(catalog: Catalog) -> list[CatalogEntry]:
    return search(catalog, [])


def _named(callee: str, cursor: Cursor, catalog: Catalog) -> CatalogEntry | None:
    first, dot, rest = callee.removesuffix(".partial").partition(".")
    path = cursor.imports().get(first, first) + dot + rest
    return next(iter(find(catalog, path)), None) if "." in path else None


def _classes(typed: str, text: Text, cursor: Cursor, catalog: Catalog) -> list[types.CompletionItem]:
    imported, place = cursor.imports(), cursor.place_for_import()
    items = []
    for entry in _entries(catalog):
        if not entry.name.casefold().startswith(typed.casefold()):
            continue
        item = types.CompletionItem(entry.name, kind=types.CompletionItemKind.Class, detail=entry.facts.path)
        if entry.name not in imported:
            item.additional_text_edits = [
                text.edit(place, place, f"{summarize(entry)['import']}{text.newline}")
            ]
        items.append(item)
    return items


def _arguments(entry: CatalogEntry, given: set[str], catalog: Catalog) -> list[types.CompletionItem]:
    items = []
    for index, (name, parameter) in enumerate(_all_parameters(entry, catalog).items()):
        if name not in given:
            item = types.CompletionItem(f"{name}=", kind=types.CompletionItemKind.Property)
            item.detail = _about(name, parameter, entry).replace("`", "")
            item.sort_text = f"{int(not parameter.required)}{index:03}"
            items.append(item)
    return items


def _own_parameters(entry: CatalogEntry) -> dict[str, Parameter]:
    parameters = dict(entry.facts.parameters)
    for name, value in entry.facts.presets.items():
        parameters[name] = Parameter(default=value)
    return parameters


def _all_parameters(entry: CatalogEntry, catalog: Catalog) -> dict[str, Parameter]:
    parameters = _own_parameters(entry)
    for base in (BASE_SENSOR, BASE_OPERATOR) if entry.facts.sensor else (BASE_OPERATOR,):
        if facts := catalog.operator(base):
            for name, parameter in facts.parameters.items():
                if name not in entry.facts.forced:
                    parameters.setdefault(name, parameter)
    return parameters


def _about(name: str, parameter: Parameter, entry: CatalogEntry) -> str:
    about = "required" if parameter.required else f"default `{parameter.computed or repr(parameter.default)}`"
    return f"{about}, templated" if name in templated_arguments(entry.facts) else about
