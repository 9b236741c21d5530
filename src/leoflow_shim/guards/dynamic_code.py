"""`exec`, `eval` and `compile`, whose text gets the same guards as the project's files."""

from __future__ import annotations

import ast
import sys
import types
from typing import Any

from leoflow_shim.core.session import session
from leoflow_shim.guards.revealed import hide_names
from leoflow_shim.symbolic.assumptions import Source
from leoflow_shim.symbolic.concrete import need
from leoflow_shim.symbolic.shadows import sources_of
from leoflow_shim.symbolic.text import text_of
from leoflow_shim.symbolic.value import RuntimeValue, derive_call

# Code that was compiled from text which may hold secrets, by identity: the text's expression and sources.
_secret_code: dict[int, tuple[types.CodeType, str, frozenset[Source]]] = {}


def guarded_compile(source: Any, filename: Any = "", mode: str = "exec", *args: Any, **options: Any) -> Any:
    text = need(source, "`compile`")
    if [*args, options.get("flags", 0)][0] & ast.PyCF_ONLY_AST:
        return ast.parse(text, mode=mode)
    code = session.compile_text(ast.unparse(text) if isinstance(text, ast.AST) else text, mode)
    if any(origin.is_secret for origin in sources_of(source)):
        _secret_code[id(code)] = (code, text_of(source), sources_of(source))
    return code


def guarded_eval(source: Any, /, globals: Any = None, locals: Any = None) -> Any:
    if isinstance(source, RuntimeValue):
        return derive_call("eval", lambda text: eval(text, {}), (source,), {})
    code = source if isinstance(source, types.CodeType) else guarded_compile(source, mode="eval")
    if id(code) in _secret_code:
        _, text, sources = _secret_code[id(code)]
        result = {"value": eval(code, *_namespaces(globals, locals))}
        hide_names(result, {}, f"eval({text})", sources)
        return result["value"]
    return eval(code, *_namespaces(globals, locals))


def guarded_exec(source: Any, /, globals: Any = None, locals: Any = None) -> None:
    code = source if isinstance(source, types.CodeType) else guarded_compile(source)
    globals, locals = _namespaces(globals, locals)
    before = dict(locals)
    exec(code, globals, locals)
    if id(code) in _secret_code:
        _, text, sources = _secret_code[id(code)]
        hide_names(locals, before, f"exec({text})", sources)


def _namespaces(globals: Any, locals: Any) -> tuple[dict[str, Any], Any]:
    if globals is None:
        caller = sys._getframe(1)
        while caller.f_back and caller.f_code.co_filename not in session.files:
            caller = caller.f_back
        return caller.f_globals, caller.f_locals if locals is None else locals
    own = globals.setdefault("__builtins__", session.builtins)
    if own is not session.builtins:
        # The caller chose the built-ins, and the guards must be among them.
        guards = {name: one for name, one in session.builtins.items() if name.startswith("__leoflow_")}
        globals["__builtins__"] = (vars(own) if isinstance(own, types.ModuleType) else own or {}) | guards
    return globals, globals if locals is None else locals
