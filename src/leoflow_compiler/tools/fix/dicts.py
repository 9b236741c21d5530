"""What a dict holds on every path, where the source alone shows it."""

from __future__ import annotations

import ast
from typing import TypeAlias

from leoflow_compiler.tools.fix.family import Family
from leoflow_compiler.tools.fix.tree import Tree

# Each key that the dict may have, with its value's code if that is one constant on every path.
Entries: TypeAlias = dict[str, str | None]
_DEEPEST = 20


class UnreadableDict(Exception):
    """The dict may hold any key."""


def entries_of(family: Family, tree: Tree, node: ast.expr, depth: int = 0) -> Entries:
    if depth > _DEEPEST:
        raise UnreadableDict
    match node:
        case ast.Constant(value=None):
            return {}
        case ast.Dict():
            return _merged(family, tree, list(zip(map(_key, node.keys), node.values, strict=True)), depth)
        case ast.Call(func=ast.Name(id="dict"), args=[]):
            return _merged(family, tree, [(one.arg, one.value) for one in node.keywords], depth)
        case ast.BinOp(op=ast.BitOr()):
            return _merged(family, tree, [(None, node.left), (None, node.right)], depth)
        case ast.IfExp():
            first = entries_of(family, tree, node.body, depth + 1)
            second = entries_of(family, tree, node.orelse, depth + 1)
            return dict.fromkeys(first | second) | dict(first.items() & second.items())
        case ast.Name():
            home, value = _definition(family, tree, node.id)
            return entries_of(family, home, value, depth + 1)
    raise UnreadableDict


def written_out(family: Family, tree: Tree, node: ast.expr) -> tuple[Tree, dict[str, ast.expr]]:
    """The entries of a dict that is one literal on every path, with the file that holds it."""
    if isinstance(node, ast.Name):
        tree, node = _definition(family, tree, node.id)
    pairs: list[tuple[str | None, ast.expr]]
    match node:
        case ast.Dict():
            pairs = list(zip(map(_key, node.keys), node.values, strict=True))
        case ast.Call(func=ast.Name(id="dict"), args=[]):
            pairs = [(one.arg, one.value) for one in node.keywords]
        case _:
            raise UnreadableDict
    if any(key is None for key, _ in pairs):
        raise UnreadableDict
    return tree, {key: value for key, value in pairs if key is not None}


def is_only_read(family: Family, tree: Tree, node: ast.AST) -> bool:
    """Whether this mention of a dict can neither change it nor hand it to code that may."""
    parent = tree.parents[node]
    match parent:
        case ast.keyword(arg=None) | ast.Compare() | ast.BinOp() | ast.Subscript(ctx=ast.Load()):
            return True
        case ast.keyword(arg="default_args" | "resources"):
            call = tree.parents[parent]
            return isinstance(call, ast.Call) and not family.has_function(tree.real_name(call.func))
        case ast.Attribute(attr="get" | "copy" | "items" | "keys" | "values"):
            return True
        case ast.Dict():
            pairs = zip(parent.keys, parent.values, strict=True)
            return any(key is None and value is node for key, value in pairs)
        case ast.IfExp():
            return is_only_read(family, tree, parent)
    return False


def _key(node: ast.expr | None) -> str | None:
    """None means `**`."""
    match node:
        case None:
            return None
        case ast.Constant(value=str(text)):
            return text
    raise UnreadableDict


def _merged(family: Family, tree: Tree, pairs: list[tuple[str | None, ast.expr]], depth: int) -> Entries:
    entries: Entries = {}
    for key, value in pairs:
        if key is None:
            entries |= entries_of(family, tree, value, depth + 1)
        else:
            entries[key] = _constant(family, tree, value)
    return entries


def _constant(family: Family, tree: Tree, node: ast.expr) -> str | None:
    match node:
        case ast.Constant(value=str(text)) if text.isascii() and text.isprintable() and '"' not in text:
            return '"' + text.replace("\\", "\\\\") + '"'
        case ast.Constant():
            return ascii(node.value)
        case ast.Name(id=name) if tree is family.own and isinstance(tree.value_of(name), ast.Constant):
            is_global = tree.parents[tree.parents[tree.binders[name][0]]] is tree.root
            return name if is_global else None
    return None


def _definition(family: Family, tree: Tree, name: str) -> tuple[Tree, ast.expr]:
    """The one value of a variable that no file changes."""
    if (tree, name) not in family.definitions:
        family.definitions[tree, name] = None
        family.definitions[tree, name] = _find_definition(family, tree, name)
    if found := family.definitions[tree, name]:
        return found
    raise UnreadableDict


def _find_definition(family: Family, tree: Tree, name: str) -> tuple[Tree, ast.expr]:
    binder = tree.binder(name)
    if isinstance(binder, ast.alias):
        tree, name = _home(family, tree, binder), binder.name
    value = tree.value_of(name)
    if value is None:
        raise UnreadableDict
    for other in family.trees:
        if other is not tree and tree.module_name not in other.imported:
            continue
        mentions: list[ast.AST] = [*other.reads[name]]
        if other is not tree:
            mentions += other.attributes[name]
            for alias in other.all(ast.alias):
                if alias.name == name and alias.asname:
                    mentions += other.reads[alias.asname]
        if not all(is_only_read(family, other, mention) for mention in mentions):
            raise UnreadableDict
    return tree, value


def _home(family: Family, tree: Tree, alias: ast.alias) -> Tree:
    statement = tree.parents[alias]
    if isinstance(statement, ast.ImportFrom) and statement.module:
        module = statement.module.rpartition(".")[2]
        homes = [other for other in family.trees if other.module_name == module]
        if len(homes) == 1:
            return homes[0]
    raise UnreadableDict
