"""Which import each name in a file comes from."""

from __future__ import annotations

import ast
import builtins
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from leoflow_compiler.tools.fix.source import SourceText, located
from leoflow_compiler.tools.fix.syntax import ScopeFacts
from leoflow_compiler.tools.fix.tree import FUNCTIONS


@dataclass
class Binding:
    """A name in one scope that imports give one meaning."""

    local: str
    meaning: str
    aliases: list[ast.alias] = field(default_factory=list)
    uses: list[ast.Name] = field(default_factory=list)
    # Something else assigns the name too, so a use may mean another thing.
    shared: bool = False
    # A string may name it: an annotation, or an entry of `__all__`.
    quoted: bool = False


class Bindings:
    """Most names have one meaning in the whole file. The rest take libcst's scopes.

    `matters` says whether to follow the import of a dotted name.
    """

    def __init__(self, source: SourceText, matters: Callable[[str], bool]) -> None:
        self._source = source
        self._tree = source.tree
        self._followed = {one.local for one in source.imports.values() if matters(one.meaning)}
        self._ambiguous = set(filter(self._is_ambiguous, self._followed))

    @cached_property
    def _scopes(self) -> ScopeFacts:
        from leoflow_compiler.tools.fix.parsing import scopes_in

        # A `*` may give any name that the file assigns in one scope and reads in another.
        names = self._ambiguous.union(self._tree.reads if self._source.stars else ())
        return scopes_in(self._source.text, names)

    def is_unbound(self, name: str) -> bool:
        """Whether it is read where nothing in the file gives it a value."""
        reads = self._tree.reads[name]
        if name in vars(builtins) or not reads:
            return False
        if not self._tree.binders[name]:
            return True
        return bool(self._source.stars) and not all(map(self._homes, reads))

    def unbound(self) -> set[str]:
        return set(filter(self.is_unbound, list(self._tree.reads)))

    @cached_property
    def all(self) -> list[Binding]:
        found: dict[tuple[int, str, str], Binding] = {}
        quoted = self._quoted_words()
        for alias, one in self._source.imports.items():
            if one.local not in self._followed:
                continue
            scope = self._scope_of(alias) if one.local in self._ambiguous else 0
            binding = found.setdefault((scope, one.local, one.meaning), Binding(one.local, one.meaning))
            binding.aliases.append(alias)
            binding.quoted = one.local in quoted
        for (scope, local, _), binding in found.items():
            binding.uses = sorted(self._tree.reads[local], key=self._source.place)
            if local in self._ambiguous:
                binding.uses = [read for read in binding.uses if scope in self._homes(read)]
                rivals = [key for key in found if key[:2] == (scope, local)]
                binding.shared = len(rivals) > 1 or self._is_shared(binding, scope)
        return list(found.values())

    def _is_ambiguous(self, name: str) -> bool:
        binders = self._tree.binders[name]
        if len(self._source.meanings(name)) > 1:
            return True
        if len(binders) == 1 and not self._source.stars:
            return False
        for binder in binders:
            if any(isinstance(above, (*FUNCTIONS, ast.ClassDef)) for above in self._tree.ancestors(binder)):
                return True
        return False

    def _is_shared(self, binding: Binding, scope: int) -> bool:
        if (scope, binding.local) in self._scopes.assigned:
            return True
        # libcst takes neither `del` nor a pattern for an assignment.
        for binder in self._tree.binders[binding.local]:
            if isinstance(binder, ast.pattern) or isinstance(getattr(binder, "ctx", None), ast.Del):
                return True
        return any(len(self._homes(read)) > 1 for read in binding.uses)

    def _scope_of(self, alias: ast.alias) -> int:
        statement = self._source.start(self._source.statement_of(alias))
        return located(self._scopes.imported_in, (statement, self._source.imports[alias].local))

    def _homes(self, read: ast.Name) -> set[int]:
        return located(self._scopes.homes, self._source.start(read))

    def _quoted_words(self) -> set[str]:
        holders = self._tree.annotations()
        holders += [self._tree.parents[binder] for binder in self._tree.binders["__all__"]]
        words = set()
        for holder in holders:
            for node in ast.walk(holder):
                if isinstance(node, ast.Constant) and isinstance(node.value, str):
                    words.update(re.findall(r"\w+", node.value))
        return words
