"""Splits what differs between two versions of a file into its smallest parts, each of which can be undone."""

from __future__ import annotations

import ast
import functools
import warnings
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from leoflow_compiler.tools.diff.lines import edits_between
from leoflow_compiler.tools.diff.statements import is_remark, parsed

OLD, NEW = 0, 1
# The lists from which an item can be taken by itself.
_LOOSE = ("body", "orelse", "finalbody", "elts", "args", "keywords", "decorator_list", "names")


class Probe(NamedTuple):
    side: int
    # Where its statement starts, on that side.
    line: int
    # That side's file, with this one part undone.
    draft: Callable[[], bytes]


class Probes(NamedTuple):
    parts: list[Probe]
    # For each side, its file written out as the drafts are, with nothing undone.
    controls: list[Callable[[], bytes]]


def probes_of(name: str, old: bytes, new: bytes) -> Probes:
    if parsed(name, old) and parsed(name, new):
        with warnings.catch_warnings(action="ignore"):
            trees = _Trees(ast.parse(old), ast.parse(new))
        parts = list(trees.within(*trees.tops, 1))
        return Probes(parts, [trees.probe(side, 1, trees.tops[side], {}).draft for side in (OLD, NEW)])
    return Probes(list(_of_lines(name, old, new)), [lambda: old, lambda: new])


def _of_lines(name: str, old: bytes, new: bytes) -> Iterator[Probe]:
    sides = [text.replace(b"\r\n", b"\n").split(b"\n") for text in (old, new)]

    def draft(side: int, index: int, instead: list[bytes]) -> bytes:
        return b"\n".join([*sides[side][:index], *instead, *sides[side][index + 1 :]])

    for edit in edits_between(*sides):
        gone = [n for n in edit.old if not is_remark(name, sides[OLD][n].decode(errors="replace"))]
        come = [n for n in edit.new if not is_remark(name, sides[NEW][n].decode(errors="replace"))]
        if len(gone) == len(come):
            for before, after in zip(gone, come, strict=True):
                yield Probe(NEW, after + 1, functools.partial(draft, NEW, after, [sides[OLD][before]]))
            continue
        for side, indexes in ((OLD, gone), (NEW, come)):
            for index in indexes:
                yield Probe(side, index + 1, functools.partial(draft, side, index, []))


class _Trees:
    def __init__(self, old: ast.Module, new: ast.Module) -> None:
        self.tops = old, new

    def probe(self, side: int, line: int, holder: ast.AST, fields: dict[str, Any]) -> Probe:
        def draft() -> bytes:
            before = dict(vars(holder))
            vars(holder).update(fields)
            try:
                return ast.unparse(self.tops[side]).encode(errors="backslashreplace")
            finally:
                vars(holder).update(before)

        return Probe(side, line, draft)

    def _item_probe(
        self, side: int, line: int, holder: ast.AST, names: tuple[str, ...], index: int, instead: list[Any]
    ) -> Probe:
        """The lists are copied only for a draft, since there may be a probe for each of their items."""

        def draft() -> bytes:
            fields = {}
            for name in names:
                items = getattr(holder, name)
                fields[name] = [*items[:index], *instead, *items[index + 1 :]]
            return self.probe(side, line, holder, fields).draft()

        return Probe(side, line, draft)

    def within(self, old: ast.AST, new: ast.AST, line: int, old_line: int = 1) -> Iterator[Probe]:
        """The two are of one type. The lines are those of the statements around them."""
        line, old_line = _line_of(new, line), _line_of(old, old_line)
        if isinstance(old, ast.Dict) and isinstance(new, ast.Dict):
            yield from self._in_lists(old, new, ("keys", "values"), line, old_line)
            return
        for name, after in ast.iter_fields(new):
            before = getattr(old, name)
            if name == "kind" or _key(before) == _key(after):
                continue
            is_list = isinstance(after, list)
            if is_list and (len(before) == len(after) or (name in _LOOSE and type(new) is not ast.arguments)):
                yield from self._in_lists(old, new, (name,), line, old_line)
            elif isinstance(after, ast.AST) and type(before) is type(after):
                yield from self.within(before, after, line, old_line)
            else:
                yield self.probe(NEW, line, new, {name: before})
                yield from self._branches(NEW, line, after)
                yield from self._branches(OLD, old_line, before)

    def _in_lists(
        self, old: ast.AST, new: ast.AST, names: tuple[str, ...], line: int, old_line: int
    ) -> Iterator[Probe]:
        """A dict's two lists go together."""
        before = list(zip(*(getattr(old, name) for name in names), strict=True))
        after = list(zip(*(getattr(new, name) for name in names), strict=True))
        pairs: list[tuple[int, int]] = []
        for edit in edits_between(list(map(_key, before)), list(map(_key, after))):
            gone, come = list(edit.old), list(edit.new)
            if len(gone) != len(come):
                kinds = [_kind(before[n][0]) for n in gone], [_kind(after[n][0]) for n in come]
                for unmatched in reversed(edits_between(*kinds)):
                    for at in unmatched.old:
                        yield from self._without(OLD, old_line, old, names, gone[at])
                    for at in unmatched.new:
                        yield from self._without(NEW, line, new, names, come[at])
                    del gone[unmatched.old.start : unmatched.old.stop]
                    del come[unmatched.new.start : unmatched.new.stop]
            pairs += zip(gone, come, strict=True)
        for old_at, new_at in pairs:
            for name, was, now in zip(names, before[old_at], after[new_at], strict=True):
                own_line = now.lineno if name == "decorator_list" else _line_of(now, line)
                if isinstance(now, ast.AST) and type(was) is type(now):
                    own_old_line = vars(was)["lineno"] if name == "decorator_list" else old_line
                    yield from self.within(was, now, own_line, own_old_line)
                elif _key(was) != _key(now):
                    yield self._item_probe(NEW, own_line, new, (name,), new_at, [was])
                    yield from self._branches(NEW, own_line, now)
                    yield from self._branches(OLD, old_line, was)

    def _without(
        self, side: int, line: int, holder: ast.AST, names: tuple[str, ...], index: int
    ) -> Iterator[Probe]:
        instead = []
        for name in names:
            item = getattr(holder, name)[index]
            line = item.lineno if name == "decorator_list" else _line_of(item, line)
            if isinstance(item, ast.stmt):
                instead = [ast.Pass()]
            yield from self._branches(side, line, item)
        yield self._item_probe(side, line, holder, names, index, instead)

    def _branches(self, side: int, line: int, node: object) -> Iterator[Probe]:
        """Code that came or went as a whole may matter, and still hold a branch that isn't taken."""
        if not isinstance(node, ast.AST):
            return
        line = _line_of(node, line)
        for name in ("body", "orelse"):
            if isinstance(node, ast.IfExp):
                yield self.probe(side, line, node, {name: ast.Constant(...)})
            elif isinstance(node, ast.If | ast.match_case | ast.ExceptHandler) and getattr(node, name, None):
                yield self.probe(side, line, node, {name: [ast.Pass()]})
        for child in ast.iter_child_nodes(node):
            yield from self._branches(side, line, child)


def _line_of(node: object, otherwise: int) -> int:
    if isinstance(node, ast.match_case):
        return node.pattern.lineno
    return node.lineno if isinstance(node, ast.stmt | ast.ExceptHandler) else otherwise


def _key(held: object) -> str:
    if isinstance(held, list | tuple):
        return str(list(map(_key, held)))
    return ast.dump(held) if isinstance(held, ast.AST) else repr(held)


def _kind(node: object) -> str:
    """Equal for what is likely the same item, edited."""
    for name in ("name", "arg", "targets"):
        if hasattr(node, name):
            return _key(getattr(node, name))
    return _key(node) if isinstance(node, ast.Constant) else type(node).__name__
