"""The keywords that hooks' public methods take."""

from __future__ import annotations

import ast
import contextlib

from leoflow_compiler.catalog.storage import Record
from leoflow_compiler.tools.catalog_builder.classes import UNREADABLE
from leoflow_compiler.tools.catalog_builder.expressions import ExpressionEvaluator
from leoflow_compiler.tools.catalog_builder.objects import Class, Function, Raised, Unknown
from leoflow_compiler.tools.catalog_builder.program import Program
from leoflow_compiler.tools.catalog_builder.syntax import decorator_names, last_name

# Decorators of Python and of libraries, whose source isn't at hand, that leave the keywords as they are.
_TRANSPARENT = frozenset(
    [
        "abstractmethod",
        "asynccontextmanager",
        "cache",
        "classmethod",
        "contextmanager",
        "deprecated",
        "lru_cache",
        "retry",
        "staticmethod",
    ]
)


def hook_lineage(program: Program, cls: Class) -> list[Class]:
    """A hook and its bases, mixins included. Empty for any other class, or if a base can't be read."""
    order = program.classes.mro(cls)
    if UNREADABLE in order or not any(ancestor.path.endswith(".BaseHook") for ancestor in order):
        return []
    return [ancestor for ancestor in order if isinstance(ancestor, Class)]


def methods_record(program: Program, cls: Class) -> Record:
    """By each public name in the class's own body: its keywords, or None where they aren't known."""
    record: Record = {}
    for name, value in sorted(program.classes.own(cls).items()):
        if not name.startswith("_"):
            record[name] = _keywords(program, value)
    return record


def _keywords(program: Program, method: object) -> str | None:
    if not isinstance(method, Function) or method.node.args.kwarg:
        return None
    for decorator in method.node.decorator_list:
        if last_name(decorator) not in _TRANSPARENT and not _passes_keywords_on(program, method, decorator):
            return None
    arguments = method.node.args
    positional = arguments.args
    if not arguments.posonlyargs and "staticmethod" not in decorator_names(method.node):
        positional = positional[1:]
    return " ".join(parameter.arg for parameter in (*positional, *arguments.kwonlyargs))


def _passes_keywords_on(program: Program, method: Function, decorator: ast.expr) -> bool:
    """Whether the decorator's wrappers take `**kwargs`, and keep none of them for themselves."""
    function = _decorator_function(program, method, decorator)
    if function is None:
        return False
    has_wrapper = False
    for node in ast.walk(function.node):
        match node:
            case ast.Delete() | ast.DictComp() | ast.Attribute(attr="pop"):
                return False
            case ast.arguments(kwarg=ast.arg()) if node is not function.node.args:
                if len(node.args) > 1 or node.kwonlyargs:
                    return False
                has_wrapper = True
    return has_wrapper


def _decorator_function(program: Program, method: Function, decorator: ast.expr) -> Function | None:
    if isinstance(decorator, ast.Call):
        decorator = decorator.func
    evaluator = ExpressionEvaluator(program, method.scope)
    with contextlib.suppress(Unknown, Raised):
        if isinstance(decorator, ast.Attribute):
            owner = evaluator.value(decorator.value)
            if isinstance(owner, Class) and (found := program.classes.method(owner, decorator.attr)):
                return found[1]
        function = evaluator.value(decorator)
        if isinstance(function, Function):
            return function
    return None
