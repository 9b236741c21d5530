"""The keywords that a hook's or a notifier's constructor takes."""

from __future__ import annotations

import ast

from leoflow_compiler.tools.catalog_builder.objects import Class, ForeignName, Function
from leoflow_compiler.tools.catalog_builder.program import Program
from leoflow_compiler.tools.catalog_builder.syntax import last_name, signature

_ROOTS = (".BaseHook", ".BaseNotifier")
_WITHOUT_CONSTRUCTOR = ("abc.ABC", "typing.Generic", "typing.Protocol")


def keywords_of(program: Program, cls: Class) -> list[str]:
    """Empty for any other class, and for one that may take a keyword that it doesn't name."""
    if not any(path.endswith(_ROOTS) for path in program.classes.paths(cls)):
        return []
    names: set[str] = set()
    for ancestor in program.classes.mro(cls):
        if isinstance(ancestor, ForeignName) and ancestor.path in _WITHOUT_CONSTRUCTOR:
            continue
        if not isinstance(ancestor, Class) or "__new__" in program.classes.own(ancestor):
            return []
        constructor = program.classes.own(ancestor).get("__init__")
        if not isinstance(constructor, Function):
            continue
        arguments = constructor.node.args
        names.update(list(signature(arguments))[1:])
        if arguments.kwarg is None:
            return sorted(names)
        taken = _taken_from(constructor.node, arguments.kwarg.arg)
        if taken is None:
            return []
        names.update(taken)
    return []


def _taken_from(constructor: ast.AST, kwargs: str) -> set[str] | None:
    """The names that it reads or removes. None unless it passes all the others to `super().__init__`."""
    names = set()
    uses = understood = 0
    passes_up = False
    for node in ast.walk(constructor):
        match node:
            case ast.Name(id=name) if name == kwargs:
                uses += 1
            case (
                ast.Subscript(value=ast.Name(id=name), slice=ast.Constant(value=str() as key))
                | ast.Call(
                    func=ast.Attribute(value=ast.Name(id=name)), args=[ast.Constant(value=str() as key), *_]
                )
                | ast.Compare(left=ast.Constant(value=str() as key), comparators=[ast.Name(id=name)])
            ) if name == kwargs:
                names.add(key)
                understood += 1
            case ast.Call(func=ast.Attribute(value=owner, attr="__init__")) if last_name(owner) == "super":
                if any(one.arg is None and last_name(one.value) == kwargs for one in node.keywords):
                    passes_up = True
                    understood += 1
    return names if passes_up and uses == understood else None
