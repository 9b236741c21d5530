"""Completion and hover of operator classes and their arguments."""

from __future__ import annotations

import re
from functools import lru_cache

from lsprotocol import types

from leoflow_compiler.catalog.reader import Catalog
from leoflow_compiler.tools.catalog_browser import CatalogEntry, search, summarize
from leoflow_compiler.tools.lsp.classes import Classes
from leoflow_compiler.tools.lsp.cursor import Call, Cursor
from leoflow_compiler.tools.lsp.signatures import Signature
from leoflow_compiler.tools.lsp.text import Text


def completions(text: Text, cursor: Cursor, classes: Classes) -> list[types.CompletionItem]:
    if cursor.string or cursor.in_comment:
        return []
    if cursor.qualifier():
        return _classes_in_module(cursor, classes.catalog)
    typed = cursor.source[cursor.word_start : cursor.offset]
    call = cursor.call()
    if call and not call.nested and call.argument == typed and (signature := _called(call, classes)):
        return _arguments(signature, call.keywords)
    line = cursor.code[cursor.code.rfind("\n", 0, cursor.offset) + 1 : cursor.offset]
    if not typed[:1].isupper() or re.match(r"\s*(from|import)\s", line):
        return []
    return _classes(typed, text, cursor, classes.catalog)


def hover(cursor: Cursor, classes: Classes) -> str | None:
    if cursor.string or cursor.in_comment or not cursor.word:
        return None
    call = cursor.call()
    if call and re.match(r"\s*=(?!=)", cursor.code[cursor.word_end :]):
        signature = _called(call, classes)
        if signature and cursor.word in signature.parameters:
            return f"`{cursor.word}` of `{signature.name}`: {_about(cursor.word, signature)}"
        return None
    signature = classes.named(cursor.qualifier() + cursor.word)
    if signature is None:
        return None
    lines = [f"- `{name}`: {_about(name, signature)}" for name in signature.own]
    return "\n".join([signature.origin, "", *lines])


@lru_cache(maxsize=4)
def _entries(catalog: Catalog) -> list[CatalogEntry]:
    return search(catalog, [])


def _called(call: Call, classes: Classes) -> Signature | None:
    return classes.named(call.callee.removesuffix(".expand").removesuffix(".partial"))


def _classes(typed: str, text: Text, cursor: Cursor, catalog: Catalog) -> list[types.CompletionItem]:
    imported, place = cursor.imports(), cursor.place_for_import()
    items = []
    for entry in _entries(catalog):
        if not entry.name.casefold().startswith(typed.casefold()):
            continue
        item = _class_item(entry)
        if entry.name not in imported:
            item.additional_text_edits = [
                text.edit(place, place, f"{summarize(entry)['import']}{text.newline}")
            ]
        items.append(item)
    return items


def _classes_in_module(cursor: Cursor, catalog: Catalog) -> list[types.CompletionItem]:
    first, dot, rest = cursor.qualifier().partition(".")
    imported = cursor.imports().get(first)
    if imported is None or not catalog.covers(imported):
        return []
    start = imported + dot + rest
    return [_class_item(entry) for entry in _entries(catalog) if entry.facts.path == start + entry.name]


def _class_item(entry: CatalogEntry) -> types.CompletionItem:
    return types.CompletionItem(entry.name, kind=types.CompletionItemKind.Class, detail=entry.facts.path)


def _arguments(signature: Signature, given: set[str]) -> list[types.CompletionItem]:
    items = []
    for index, (name, parameter) in enumerate(signature.parameters.items()):
        if name not in given:
            item = types.CompletionItem(f"{name}=", kind=types.CompletionItemKind.Property)
            item.detail = _about(name, signature).replace("`", "")
            item.sort_text = f"{int(not parameter.required)}{index:03}"
            items.append(item)
    return items


def _about(name: str, signature: Signature) -> str:
    parameter = signature.parameters[name]
    about = "required" if parameter.required else f"default `{parameter.computed or repr(parameter.default)}`"
    return f"{about}, templated" if name in signature.templated else about
