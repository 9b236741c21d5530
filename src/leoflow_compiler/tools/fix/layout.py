"""Turns changes into new text. Only their own characters move, so the rest keeps its layout."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

import libcst as cst

from leoflow_compiler.tools.fix.changes import Migration, Splice
from leoflow_compiler.tools.fix.source import Imported, ImportStatement, SourceText, module_of

_Item = cst.Arg | cst.ImportAlias


def render(source: SourceText, changes: Collection[Migration]) -> bytes:
    splices: list[Splice] = []
    removed: set[cst.Arg] = set()
    appended: dict[cst.CSTNode, list[str]] = defaultdict(list)
    imports: dict[cst.ImportAlias, list[Imported]] = {}
    for change in changes:
        splices += change.splices
        removed.update(change.removed)
        imports.update(change.imports)
        for node, text in change.appended:
            appended[node].append(text)
    for call in source.all(cst.Call):
        splices += _removals(source, call.args, removed)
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


def _past_comma(source: SourceText, item: _Item) -> int:
    return source.span(item.comma if isinstance(item.comma, cst.Comma) else item)[1]


def _removals(source: SourceText, items: Sequence[_Item], removed: Collection[_Item]) -> Iterator[Splice]:
    previous: _Item | None = None
    for (gone, _), group in itertools.groupby(items, lambda item: (item in removed, source.place(item)[0])):
        run = list(group)
        if not gone:
            previous = run[-1]
            continue
        start, end = source.span(run[0])[0], _past_comma(source, run[-1])
        rest = source.after(end)[0].strip()
        ends_line = bool(source.before(start).strip()) and (not rest or rest.startswith("#"))
        if previous and (ends_line or rest.startswith((")", ";"))):
            joint = source.span(previous)[1]
            if "#" not in source.text[joint:start]:
                yield Splice(joint, source.span(run[-1])[1])
                continue
        yield erase(source, start, end)


def _additions(
    source: SourceText, call: cst.Call, removed: set[cst.Arg], texts: list[str]
) -> Iterator[Splice]:
    kept = [argument for argument in call.args if argument not in removed]
    if not kept:
        closing = source.span(call)[1] - 1
        yield Splice(closing, closing, ", ".join(texts))
        return
    (start, end), past = source.span(kept[-1]), _past_comma(source, kept[-1])
    indent, (rest, line_end) = source.before(start), source.after(past)
    if indent.strip() or rest.partition("#")[0].strip():
        yield Splice(end, end, "".join(f", {text}" for text in texts))
        return
    if past == end:
        yield Splice(end, end, ",")
    yield Splice(past + len(rest), past + len(rest), "".join(f"{line_end}{indent}{text}," for text in texts))


def _imports(source: SourceText, replaced: Mapping[cst.ImportAlias, list[Imported]]) -> Iterator[Splice]:
    present = [(alias, one) for alias, one in source.imports.items() if one in replaced.get(alias, [one])]
    outcome: dict[cst.ImportAlias, list[Imported]] = {}
    for alias in filter(replaced.__contains__, source.imports):
        covering = {one for other, one in present if _covers(source, other, alias)}
        own = source.imports[alias]
        outcome[alias] = [one for one in dict.fromkeys(replaced[alias]) if one == own or one not in covering]
        present += [(alias, one) for one in outcome[alias]]
    for statement in dict.fromkeys(source.parents[alias] for alias in outcome):
        assert isinstance(statement, ImportStatement) and isinstance(statement.names, Sequence)
        wanted = {alias: outcome.get(alias, [source.imports[alias]]) for alias in statement.names}
        yield from _statement(source, statement, wanted)


def _covers(source: SourceText, other: cst.ImportAlias, alias: cst.ImportAlias) -> bool:
    """Whether one import has always run by the time that the other's name is used."""
    (_, line, block), (_, own_line, own_block) = (source.ancestors(one)[:3] for one in (other, alias))
    if block is not own_block:
        return block is source.module and source.span(other) < source.span(alias)
    lines = list(block.children)
    between = lines[lines.index(own_line) : lines.index(line)]
    return all(map(_only_imports, between))


def _only_imports(line: cst.CSTNode) -> bool:
    return isinstance(line, cst.SimpleStatementLine) and all(
        isinstance(statement, ImportStatement) for statement in line.body
    )


def _statement(
    source: SourceText, statement: ImportStatement, wanted: Mapping[cst.ImportAlias, list[Imported]]
) -> Iterator[Splice]:
    """The statement keeps the names of one module, and the others follow it."""
    everything = list(itertools.chain.from_iterable(wanted.values()))
    modules = [one.module for one in everything if (one.module is None) == isinstance(statement, cst.Import)]
    if not modules:
        yield replace_statement(source, statement, everything)
        return
    module = module_of(statement)
    if module not in modules:
        module = modules[0]
        if isinstance(statement, cst.ImportFrom) and statement.module:
            yield Splice(*source.span(statement.module), module or "")
    yield from _keep_names_of(source, module, wanted)
    if others := _spelt(one for one in everything if one.module != module):
        yield _insert_after(source, statement, others)


def _keep_names_of(
    source: SourceText, module: str | None, wanted: Mapping[cst.ImportAlias, list[Imported]]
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
    block = source.ancestors(statement)[1]
    may_be_empty = isinstance(block, cst.IndentedBlock) and all(map(_only_imports, block.body))
    if not texts and (separator == "; " or may_be_empty):
        texts = ["pass"]
    if separator != "; ":
        texts[:0] = [one.value for one in source.all(cst.Comment) if start < source.span(one)[0] < end]
    return Splice(start, end, separator.join(texts)) if texts else erase(source, start, end)


def _separator(source: SourceText, statement: ImportStatement) -> str:
    line = source.parents[statement]
    if not isinstance(line, cst.SimpleStatementLine) or len(line.body) > 1:
        return "; "
    start, end = source.span(statement)
    return (source.after(end)[1] or source.module.default_newline) + source.before(start)


def _spelt(imports: Iterable[Imported]) -> list[str]:
    clauses: dict[str | None, list[str]] = defaultdict(list)
    for one in imports:
        clauses[one.module].append(one.clause)
    plain = [f"import {clause}" for clause in clauses.pop(None, [])]
    return plain + [f"from {module} import {', '.join(names)}" for module, names in clauses.items()]
