"""What a function would do with the names in it, read from its source, for one that isn't run."""

from __future__ import annotations

import ast
import types
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache

from leoflow_shim.api.names import OPERATOR_NAME
from leoflow_shim.core.session import session
from leoflow_shim.guards import library

_READING_CALLS = (
    library.PURE_BUILTINS
    | library.LOG_METHODS
    | {"len", "str", "print", "isinstance", "any", "all", "range", "dumps", "startswith", "endswith"}
)
# What these give holds the items of what they were given.
_COPYING_CALLS = frozenset(
    {"list", "tuple", "dict", "enumerate", "zip", "reversed", "iter", "sorted", "min", "max", "copy"}
    | {"get", "items", "values", "keys"}
)
_WRITING_CALLS = frozenset(
    {"next", "setattr", "delattr", "setitem", "shuffle", "heappush", "heappop", "insort"}
)
_READING_NODES = (ast.Compare, ast.FormattedValue, ast.UnaryOp, ast.Slice, ast.Expr, ast.If, ast.While)
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)


@dataclass
class Uses:
    """A depth counts the attributes and items between a name and the object that is meant."""

    names: set[str] = field(default_factory=set)
    attributes: set[str] = field(default_factory=set)
    # By name: the least depth at which something is changed, and at which something is passed on.
    written: dict[str, int] = field(default_factory=dict)
    passed: dict[str, int] = field(default_factory=dict)
    # Names that it assigns under `global` or `nonlocal`.
    rebound: set[str] = field(default_factory=set)
    # Each name that has an attribute assigned, with that attribute.
    assigned: set[tuple[str, str]] = field(default_factory=set)
    # As `module.name`.
    imports: list[str] = field(default_factory=list)
    wires: bool = False
    # It may give something other than None or False.
    returns: bool = False
    # It assigns through `globals()`.
    writes_globals: bool = False

    @cached_property
    def names_operator(self) -> bool:
        return any(map(OPERATOR_NAME.search, self.attributes))


# A function's name and first line, as its code object gives them.
FunctionKey = tuple[str, int]
# With their files: those that this process has asked about.
asked: set[tuple[str, FunctionKey]] = set()


@cache
def uses_of(code: types.CodeType, file: str) -> Uses:
    """The file is part of the key, since code objects from two files can be equal."""
    key = code.co_name, code.co_firstlineno
    loaded = session.files.get(file)
    if loaded and (uses := functions_in(loaded.text).uses_of(key)):
        asked.add((file, key))
        return uses
    names = {*code.co_names, *code.co_freevars}
    return Uses(names, names, written=dict.fromkeys(names, 0))


class Functions:
    """Those of one module's text. Several lambdas on one line count as one."""

    def __init__(self, text: str) -> None:
        self._definitions: dict[FunctionKey, list[ast.AST]] = {}
        self._uses: dict[FunctionKey, Uses] = {}
        for node in ast.walk(ast.parse(text)):
            if key := _key_of(node):
                self._definitions.setdefault(key, []).append(node)

    def uses_of(self, key: FunctionKey) -> Uses | None:
        if key in self._definitions:
            uses = Uses()
            for definition in self._definitions[key]:
                _read(definition, uses)
            self._uses[key] = uses
            del self._definitions[key]
        return self._uses.get(key)


functions_in = lru_cache(maxsize=256)(Functions)


def _key_of(node: ast.AST) -> FunctionKey | None:
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        return node.name, min(part.lineno for part in [node, *node.decorator_list])
    if isinstance(node, ast.Lambda):
        return "<lambda>", node.lineno
    if isinstance(node, ast.GeneratorExp):
        return "<genexpr>", node.lineno
    return None


def _read(definition: ast.AST, uses: Uses) -> None:
    body = definition.body if isinstance(definition, _FUNCTIONS) else definition
    nodes = [node for part in (body if isinstance(body, list) else [body]) for node in ast.walk(part)]
    parents = {child: node for node in [definition, *nodes] for child in ast.iter_child_nodes(node)}
    for node in nodes:
        if isinstance(node, ast.Name):
            uses.names.add(node.id)
            _follow(node, parents, uses)
        elif isinstance(node, ast.Attribute):
            uses.attributes.add(node.attr)
            uses.wires |= node.attr in ("set_upstream", "set_downstream")
        elif isinstance(node, ast.Global | ast.Nonlocal):
            uses.rebound.update(node.names)
        elif isinstance(node, ast.Import):
            uses.imports += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            uses.imports += [f"{node.module or ''}.{alias.name}" for alias in node.names]
        elif isinstance(node, ast.Return) and node.value:
            uses.returns |= getattr(node.value, "value", True) not in (None, False)
        elif isinstance(node, ast.Call) and _callee(node) == "globals":
            outer = parents[node]
            uses.writes_globals |= (
                _writes(outer, node) or _method_called(outer, parents) in library.MUTATING_METHODS
            )
        elif isinstance(node, ast.RShift | ast.LShift):
            uses.wires = True


def _follow(name: ast.Name, parents: dict[ast.AST, ast.AST], uses: Uses) -> None:
    """Go outwards from the name until its use is clear. A use that isn't listed passes the object on."""
    node: ast.AST = name
    depth = 0
    # After a copy, only the items are still the name's own.
    least = 0
    while parent := parents.get(node):
        method = _method_called(parent, parents) if getattr(parent, "value", None) is node else None
        if method in _COPYING_CALLS:
            parent, least = parents[parent], depth + 1
        elif method in _READING_CALLS or _only_reads(parent, node):
            return
        elif method in library.MUTATING_METHODS or _writes(parent, node):
            _note(uses.written, name.id, max(depth, least))
            if node is name and isinstance(parent, ast.Attribute) and method is None:
                uses.assigned.add((name.id, parent.attr))
            return
        elif method is None and isinstance(parent, ast.Attribute | ast.Subscript):
            depth += 1
        elif _copies(parent, node):
            least = depth + 1
        elif isinstance(parent, ast.For | ast.comprehension) or _is_unpacked(parent):
            _note(uses.passed, name.id, max(depth + 1, least))
            return
        elif not isinstance(parent, ast.BoolOp | ast.IfExp):
            _note(uses.passed, name.id, max(depth, least))
            return
        node = parent


def _method_called(node: ast.AST, parents: dict[ast.AST, ast.AST]) -> str | None:
    call = parents.get(node)
    is_called = isinstance(call, ast.Call) and call.func is node
    return node.attr if isinstance(node, ast.Attribute) and is_called else None


def _argument_of(parent: ast.AST, node: ast.AST) -> str | None:
    """The name of the function that the node is given to."""
    return _callee(parent) if isinstance(parent, ast.Call) and parent.func is not node else None


def _only_reads(parent: ast.AST, node: ast.AST) -> bool:
    if isinstance(parent, ast.IfExp):
        return parent.test is node
    if isinstance(parent, ast.Subscript):
        return parent.slice is node
    return isinstance(parent, _READING_NODES) or _argument_of(parent, node) in _READING_CALLS


def _writes(parent: ast.AST, node: ast.AST) -> bool:
    if isinstance(parent, ast.Attribute | ast.Subscript):
        return not isinstance(parent.ctx, ast.Load)
    if isinstance(parent, ast.AugAssign):
        return parent.target is node
    if isinstance(parent, ast.BinOp):
        return isinstance(parent.op, ast.RShift | ast.LShift)
    return _argument_of(parent, node) in _WRITING_CALLS


def _copies(parent: ast.AST, node: ast.AST) -> bool:
    return isinstance(parent, ast.BinOp | ast.Starred) or _argument_of(parent, node) in _COPYING_CALLS


def _is_unpacked(node: ast.AST) -> bool:
    return isinstance(node, ast.keyword) and node.arg is None


def _callee(call: ast.Call) -> str:
    return str(getattr(call.func, "attr", None) or getattr(call.func, "id", ""))


def _note(depths: dict[str, int], name: str, depth: int) -> None:
    depths[name] = min(depth, depths.get(name, depth))
