"""A Python file as libcst sees it: where each node is, and which import each name comes from."""

from __future__ import annotations

import io
import re
import tokenize
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias, TypeVar

import libcst as cst
from libcst import metadata
from libcst.helpers import get_full_name_for_node

ImportStatement: TypeAlias = cst.Import | cst.ImportFrom
_Node = TypeVar("_Node", bound=cst.CSTNode)
_LINE_END = re.compile(r"\r\n?|\n")


class Unreadable(Exception):
    """libcst can't represent the file exactly."""


class Imported(NamedTuple):
    """`from module import name as alias`, or with no module, `import name as alias`."""

    module: str | None
    name: str
    alias: str | None = None

    @staticmethod
    def of(dotted: str, local: str) -> Imported:
        module, _, name = dotted.rpartition(".")
        return Imported(module or None, name, None if local == name else local)

    @property
    def path(self) -> str:
        return f"{self.module}.{self.name}" if self.module else self.name

    @property
    def local(self) -> str:
        return self.alias or self.name.partition(".")[0]

    @property
    def meaning(self) -> str:
        """What the local name refers to: `import a.b` binds `a`."""
        return self.path if self.module or self.alias else self.local

    @property
    def clause(self) -> str:
        return f"{self.name} as {self.alias}" if self.alias else self.name


@dataclass
class Binding:
    """A name in one scope that imports give one meaning."""

    local: str
    meaning: str
    aliases: list[cst.ImportAlias] = field(default_factory=list)
    uses: list[cst.Name] = field(default_factory=list)
    # Something else assigns the name too, so a use may mean another thing.
    shared: bool = False
    # A string may name it: an annotation, or an entry of `__all__`.
    quoted: bool = False


class SourceText:
    """One parsed file. It is never modified: edits are splices at offsets in `text`."""

    def __init__(self, data: bytes) -> None:
        try:
            self.encoding = tokenize.detect_encoding(io.BytesIO(data).readline)[0]
            self.text = data.decode(self.encoding)
            self.module = cst.parse_module(self.text)
            # libcst drops a final lone CR, which moves nothing.
            exact = self.module.code.rstrip() == self.text.rstrip()
            if not exact or self.text.encode(self.encoding) != data:
                raise Unreadable
            wrapper = metadata.MetadataWrapper(self.module, unsafe_skip_copy=True)
            self._positions = wrapper.resolve(metadata.PositionProvider)
            self._scopes = wrapper.resolve(metadata.ScopeProvider)
        except (SyntaxError, UnicodeError, RecursionError, cst.ParserSyntaxError) as error:
            raise Unreadable from error
        self._line_starts = [0, *(end.end() for end in _LINE_END.finditer(self.text))]
        self.parents: dict[cst.CSTNode, cst.CSTNode] = {}
        self._by_type: dict[type, list[cst.CSTNode]] = defaultdict(list)
        self._index()
        self.imports = {
            alias: Imported(module_of(statement), alias.evaluated_name, alias.evaluated_alias)
            for alias in self.all(cst.ImportAlias)
            if isinstance(statement := self.parents[alias], ImportStatement)
        }
        # Names that are read but that nothing here assigns, and all that something does.
        self.unbound: set[str] = set()
        self.assigned: dict[str, set[str | None]] = defaultdict(set)
        self.bindings = self._bindings()

    def all(self, kind: type[_Node]) -> list[_Node]:
        return [node for node in self._by_type[kind] if isinstance(node, kind)]

    def ancestors(self, node: cst.CSTNode) -> list[cst.CSTNode]:
        found = []
        while node in self.parents:
            found.append(node := self.parents[node])
        return found

    def place(self, node: cst.CSTNode) -> tuple[int, int]:
        """Line and column, as a diagnostic counts them."""
        start = self._positions[node].start
        return start.line, start.column + 1

    def span(self, node: cst.CSTNode) -> tuple[int, int]:
        """Offsets in the text, without the node's own parentheses or comma."""
        if isinstance(node, cst.ImportAlias):
            return self.span(node.name)[0], self.span(node.asname.name if node.asname else node.name)[1]
        start, end = self._positions[node].start, self._positions[node].end
        first = self._line_starts[start.line - 1] + start.column
        if isinstance(node, cst.Arg):
            return first, self.span(node.value.rpar[-1] if node.value.rpar else node.value)[1]
        return first, self._line_starts[end.line - 1] + end.column

    def code(self, node: cst.BaseExpression) -> str:
        first, last = (node.lpar[0], node.rpar[-1]) if node.lpar else (node, node)
        return self.text[self.span(first)[0] : self.span(last)[1]]

    def before(self, offset: int) -> str:
        """The part of its line that precedes an offset."""
        start = max(self.text.rfind(end, 0, offset) for end in "\r\n")
        return self.text[start + 1 : offset]

    def after(self, offset: int) -> tuple[str, str]:
        """The rest of its line, and the line's end."""
        end = _LINE_END.search(self.text, offset)
        return (self.text[offset : end.start()], end[0]) if end else (self.text[offset:], "")

    def _index(self) -> None:
        waiting: list[cst.CSTNode] = [self.module]
        while waiting:
            node = waiting.pop()
            self._by_type[type(node)].append(node)
            for child in reversed(node.children):
                self.parents[child] = node
                waiting.append(child)

    def _bindings(self) -> list[Binding]:
        found: dict[tuple[object, str, str], Binding] = {}
        for alias, imported in self.imports.items():
            key = (self._scopes.get(self.parents[alias]), imported.local, imported.meaning)
            found.setdefault(key, Binding(imported.local, imported.meaning)).aliases.append(alias)
        scopes = {scope for scope in self._scopes.values() if scope}
        for assignment in (one for scope in scopes for one in scope.assignments):
            self.assigned[assignment.name] |= self._meanings(assignment)
        strings = " ".join(node.value for node in self.all(cst.SimpleString) if self._may_name(node))
        for (scope, local, meaning), binding in found.items():
            assert isinstance(scope, metadata.Scope)
            binding.shared = any(self._meanings(one) != {meaning} for one in scope.assignments[local])
            binding.quoted = re.search(rf"\b{local}\b", strings) is not None
        for access in (one for scope in scopes for one in scope.accesses):
            node: cst.CSTNode = access.node
            while isinstance(node, cst.Attribute):
                node = node.value
            if isinstance(node, cst.Name) and node in self.parents:
                self._note_use(node, access.scope, found)
        return list(found.values())

    def _note_use(
        self, name: cst.Name, scope: metadata.Scope, found: dict[tuple[object, str, str], Binding]
    ) -> None:
        assignments = scope[name.value]
        if not assignments:
            self.unbound.add(name.value)
        keys = {(one.scope, name.value, meaning) for one in assignments for meaning in self._meanings(one)}
        for key in keys & found.keys():
            found[key].uses.append(name)  # type: ignore[index]

    def _meanings(self, assignment: metadata.BaseAssignment) -> set[str | None]:
        statement = getattr(assignment, "node", None)
        if not isinstance(statement, ImportStatement) or isinstance(statement.names, cst.ImportStar):
            return {None}
        imported = (self.imports[alias] for alias in statement.names)
        return {one.meaning for one in imported if one.local == assignment.name}

    def _may_name(self, string: cst.SimpleString) -> bool:
        for node in self.ancestors(string):
            if isinstance(node, cst.Annotation):
                return True
            if isinstance(node, cst.Assign | cst.AugAssign | cst.AnnAssign):
                return self.text.startswith("__all__", self.span(node)[0])
        return False


def module_of(statement: ImportStatement) -> str | None:
    if isinstance(statement, cst.Import):
        return None
    name = get_full_name_for_node(statement.module) if statement.module else ""
    return "." * len(statement.relative) + (name or "")
