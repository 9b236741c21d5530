"""Turns changes into new text. Only their own characters move, so the rest keeps its layout."""

from __future__ import annotations

import ast
import itertools
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from leoflow_compiler.tools.fix.changes import Migration, Splice
from leoflow_compiler.tools.fix.source import Argument, Imported, ImportStatement, SourceText, module_of

_Item = Argument | ast.alias


def render(source: SourceText, changes: Collection[Migration]) -> bytes:
    splices: list[Splice] = []
    removed: set[Argument] = set()
    appended: dict[ast.AST, list[str]] = defaultdict(list)
    imports: dict[ast.alias, list[Imported]] = {}
    for change in changes:
        splices += change.splices
        removed.update(change.removed)
        imports.update(change.imports)
        for node, text in change.appended:
            appended[node].append(text)
    for change in changes:
        for alias, one in change.needed:
            present = imports.get(alias, [source.imports[alias]])
            if one not in present:
                imports[alias] = [*present, one]
    for call in {*appended, *(source.parents[keyword] for keyword in removed)}:
        assert isinstance(call, ast.Call)
        splices += _removals(source, source.arguments(call), removed)
        if call in appended:
            splices += _additions(source, call, removed, appended[call])
    splices += _imports(source, imports)
    return _spliced(source.text, splices).encode(source.encoding)


def _spliced(original: str, splices: Iterable[Splice]) -> str:
    pieces, done = [], 0
    for start, end, text in sorted(splices, key=lambda splice: splice[:2]):
        # What lies inside a removed stretch goes with it.
        if start >= done:
            pieces += [original[done:start], text]
        done = max(done, end)
    return "".join([*pieces, original[done:]])


def erase(source: SourceText, start: int, end: int) -> Splice:
    """Remove a stretch with the spaces after it, and its lines too if nothing else is on them."""
    before, (rest, line_end) = source.before(start), source.after(end)
    if not before.strip() and not rest.strip():
        return Splice(start - len(before), end + len(rest) + len(line_end))
    return Splice(start, end + len(rest) - len(rest.lstrip()))


def _removals(source: SourceText, items: Sequence[_Item], removed: Collection[_Item]) -> Iterator[Splice]:
    previous: _Item | None = None
    for (gone, _), group in itertools.groupby(items, lambda item: (item in removed, source.place(item)[0])):
        run = list(group)
        if not gone:
            previous = run[-1]
            continue
        start, end = source.item(run[0]).whole[0], source.item(run[-1]).past_comma
        rest = source.after(end)[0].strip()
        ends_line = bool(source.before(start).strip()) and (not rest or rest.startswith("#"))
        if previous and (ends_line or rest.startswith((")", ";"))):
            joint = source.item(previous).whole[1]
            if not source.comments(joint, start):
                yield Splice(joint, source.item(run[-1]).whole[1])
                continue
        yield erase(source, start, end)


def _additions(
    source: SourceText, call: ast.Call, removed: set[Argument], texts: list[str]
) -> Iterator[Splice]:
    kept = [argument for argument in source.arguments(call) if argument not in removed]
    if not kept:
        closing = source.span(call)[1] - 1
        yield Splice(closing, closing, ", ".join(texts))
        return
    (start, end), past = source.item(kept[-1]).whole, source.item(kept[-1]).past_comma
    indent, (rest, line_end) = source.before(start), source.after(past)
    if indent.strip() or rest.partition("#")[0].strip():
        yield Splice(end, end, "".join(f", {text}" for text in texts))
        return
    if past == end:
        yield Splice(end, end, ",")
    yield Splice(past + len(rest), past + len(rest), "".join(f"{line_end}{indent}{text}," for text in texts))


def _imports(source: SourceText, replaced: Mapping[ast.alias, list[Imported]]) -> Iterator[Splice]:
    present = [(alias, one) for alias, one in source.imports.items() if one in replaced.get(alias, [one])]
    outcome: dict[ast.alias, list[Imported]] = {}
    for alias in filter(replaced.__contains__, source.imports):
        covering = {one for other, one in present if _covers(source, other, alias)}
        own = source.imports[alias]
        outcome[alias] = [one for one in dict.fromkeys(replaced[alias]) if one == own or one not in covering]
        present += [(alias, one) for one in outcome[alias]]
    for statement in dict.fromkeys(map(source.statement_of, outcome)):
        wanted = {alias: outcome.get(alias, [source.imports[alias]]) for alias in statement.names}
        yield from _statement(source, statement, wanted)


def _covers(source: SourceText, other: ast.alias, alias: ast.alias) -> bool:
    """Whether one import has always run by the time that the other's name is used."""
    line, own_line = source.statement_of(other), source.statement_of(alias)
    block = _block_of(source, line)
    if block is not _block_of(source, own_line):
        return block is source.tree.root.body and source.place(other) < source.place(alias)
    return _only_imports(block[block.index(own_line) : block.index(line)])


def _block_of(source: SourceText, statement: ast.stmt) -> list[ast.stmt]:
    fields = vars(source.parents[statement]).values()
    return next(value for value in fields if isinstance(value, list) and statement in value)


def _only_imports(statements: Iterable[ast.stmt]) -> bool:
    return all(isinstance(statement, ImportStatement) for statement in statements)


def _statement(
    source: SourceText, statement: ImportStatement, wanted: Mapping[ast.alias, list[Imported]]
) -> Iterator[Splice]:
    """The statement keeps the names of one module, and the others follow it."""
    everything = list(itertools.chain.from_iterable(wanted.values()))
    modules = [one.module for one in everything if (one.module is None) == isinstance(statement, ast.Import)]
    if not modules:
        yield replace_statement(source, statement, everything)
        return
    module = module_of(statement)
    if module not in modules:
        module = modules[0]
        if isinstance(statement, ast.ImportFrom):
            yield Splice(*source.module_span(statement), module or "")
    yield from _keep_names_of(source, module, wanted)
    if others := _spelt(one for one in everything if one.module != module):
        yield _insert_after(source, statement, others)


def _keep_names_of(
    source: SourceText, module: str | None, wanted: Mapping[ast.alias, list[Imported]]
) -> Iterator[Splice]:
    emptied = []
    for alias, group in wanted.items():
        staying = [one for one in group if one.module == module]
        if not staying:
            emptied.append(alias)
        elif staying != [source.imports[alias]]:
            yield Splice(*source.span(alias), ", ".join(one.clause for one in staying))
    yield from _removals(source, list(wanted), emptied)


def _insert_after(source: SourceText, statement: ImportStatement, texts: Iterable[str]) -> Splice:
    separator = _separator(source, statement)
    end = source.span(statement)[1]
    if separator != "; ":
        end += len(source.after(end)[0])
    return Splice(end, end, "".join(separator + text for text in texts))


def replace_statement(source: SourceText, statement: ImportStatement, imports: Iterable[Imported]) -> Splice:
    start, end = source.span(statement)
    separator, texts = _separator(source, statement), _spelt(imports)
    block = _block_of(source, statement)
    may_be_empty = block is not source.tree.root.body and _only_imports(block)
    if not texts and (separator == "; " or may_be_empty):
        texts = ["pass"]
    if separator != "; ":
        texts[:0] = source.comments(start, end)
    return Splice(start, end, separator.join(texts)) if texts else erase(source, start, end)


def _separator(source: SourceText, statement: ImportStatement) -> str:
    start, end = source.span(statement)
    indent, (rest, line_end) = source.before(start), source.after(end)
    if indent.strip() or rest.partition("#")[0].strip():
        return "; "
    return (line_end or source.newline) + indent


def _spelt(imports: Iterable[Imported]) -> list[str]:
    clauses: dict[str | None, list[str]] = defaultdict(list)
    for one in imports:
        clauses[one.module].append(one.clause)
    plain = [f"import {clause}" for clause in clauses.pop(None, [])]
    return plain + [f"from {module} import {', '.join(names)}" for module, names in clauses.items()]
