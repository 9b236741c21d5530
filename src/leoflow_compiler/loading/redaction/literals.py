"""Secrets that are written in Python source."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from leoflow_artifact.airflow.sensitive import SHORTEST_SECRET, is_sensitive, normal_name
from leoflow_compiler.loading.parse.facts import last_name
from leoflow_compiler.loading.redaction.patterns import (
    IN_VALUE,
    SECRET_NAMES,
    find_secrets,
    may_be_secret,
    names_secret,
)

# A URL's password, which may stand in the next of several joined literals; `auth=`; curl's login.
_OTHER_SIGNS = (r"""://(?:(?<=["'\\])(?:\s|#.*\n)+|[^\s/@])*+@""", "auth ?=", r"-u(?:ser)?\b")
# Most files have none of these, and needn't be parsed again. Each starts with plain text, which `re` finds
# many times as fast as a choice between words.
_HINTS = [re.compile(sign) for sign in (*(name.replace("_", ".?") for name in SECRET_NAMES), *_OTHER_SIGNS)]
# Their second argument is the value of the name in the first.
_SETTERS = ("getenv", "get", "setdefault", "set", "putenv", "add_header", "param")
_LONGEST_WORD = 12
_DEFAULTS = ("default", "default_var", "fallback", "value")
# A path, a resource's name, prose, or a blank to fill in.
_NO_SECRET = re.compile(r"^(/|\./|~|arn:|projects/)|^\S+( [a-z]+){2,}|^(?i:your[ _-]|bearer\s*$|basic\s*$)")
# Ways to log in, which gcsfs takes as its `token`.
_LOGIN_METHODS = ("anon", "browser", "cache", "cloud", "google_default")


class LiteralSecret(NamedTuple):
    value: str
    # None for a password in a URL, and the like.
    name: str | None
    node: ast.Constant


@lru_cache(maxsize=256)
def literal_secrets(source: str) -> tuple[LiteralSecret, ...]:
    """Nothing for source that can't be parsed."""
    if not _has_hint(source):
        return ()
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return ()
    found: dict[ast.Constant, list[LiteralSecret]] = {}
    docstrings = set()
    functions = {node.name: node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)}
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr):
            docstrings.add(node.value)
        for name, value in (*_named_values(node), *_positional_arguments(node, functions)):
            if names_secret(name):
                for constant, text in _constants(value):
                    found[constant] = [LiteralSecret(text, name, constant)]
        if isinstance(node, ast.Constant) and node not in found and node not in docstrings:
            matches = find_secrets(_text(node), IN_VALUE)
            found[node] = [LiteralSecret(match.value, match.name, node) for match in matches]
    return tuple(secret for secrets in found.values() for secret in secrets)


def is_reference(value: str, name: str | None) -> bool:
    """Whether the value only says where a secret is, or stands in for one."""
    if len(value) < SHORTEST_SECRET or value in _LOGIN_METHODS or _NO_SECRET.search(value):
        return True
    is_variable_name = bool(re.fullmatch(r"[A-Z]+(_[A-Z]+)+", value)) and is_sensitive(value)
    return is_variable_name or normal_name(value) == normal_name(name or "")


def _has_hint(text: str) -> bool:
    text = text.lower()
    return any(hint.search(text) for hint in _HINTS)


def distinctive_secrets(source: str) -> set[str]:
    """Those that can be masked wherever they stand. With the password `postgres`, that word is no secret."""
    values = [secret.value for secret in literal_secrets(source)]
    found = set()
    for value in values:
        is_word = value.isalpha() and value.islower() and len(value) < _LONGEST_WORD
        if not (is_word and source.count(value) > values.count(value)):
            found.add(value)
    return found


def _text(node: ast.AST | None) -> str:
    if isinstance(node, ast.Constant) and isinstance(node.value, bytes):
        return node.value.decode("latin-1")
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return node.value
    return ""


def _constants(value: ast.AST | None) -> Iterator[tuple[ast.Constant, str]]:
    """The literals that the expression may give as they are."""
    if isinstance(value, ast.Constant) and may_be_secret(_text(value)):
        yield value, _text(value)
    elif isinstance(value, ast.IfExp):
        yield from _constants(value.body)
        yield from _constants(value.orelse)
    elif isinstance(value, ast.BoolOp):
        yield from _constants(value.values[-1])
    elif isinstance(value, ast.Call) and last_name(value.func) in ("Param", "SecretStr") and value.args:
        yield from _constants(value.args[0])
    elif isinstance(value, ast.Call):
        for default in _defaults(value):
            yield from _constants(default)


def _named_values(node: ast.AST) -> Iterator[tuple[str, ast.AST | None]]:
    if isinstance(node, ast.Assign):
        for target in node.targets:
            yield _target_name(target), node.value
    elif isinstance(node, ast.AnnAssign | ast.NamedExpr):
        yield _target_name(node.target), node.value
    elif isinstance(node, ast.Dict):
        yield from _entries({_text(key): value for key, value in zip(node.keys, node.values, strict=True)})
    elif isinstance(node, ast.Call):
        yield from _arguments(node)
    elif isinstance(node, ast.List | ast.Tuple):
        for option, value in pairwise(node.elts):
            if _text(option).startswith("--") and not _text(value).startswith("-"):
                yield _text(option), value
    elif isinstance(node, ast.arguments):
        positional = reversed([*node.posonlyargs, *node.args])
        for parameter, default in zip(positional, reversed(node.defaults), strict=False):
            yield parameter.arg, default
        for parameter, keyword_default in zip(node.kwonlyargs, node.kw_defaults, strict=True):
            yield parameter.arg, keyword_default


def _positional_arguments(
    node: ast.AST, functions: Mapping[str, ast.FunctionDef]
) -> Iterator[tuple[str, ast.AST | None]]:
    """Those of a call of one of the file's own functions, by their parameters."""
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id in functions:
        parameters = functions[node.func.id].args
        for parameter, value in zip([*parameters.posonlyargs, *parameters.args], node.args, strict=False):
            yield parameter.arg, value


def _target_name(target: ast.expr) -> str:
    return _text(target.slice) if isinstance(target, ast.Subscript) else last_name(target)


def _entries(entries: dict[str, ast.expr]) -> Iterator[tuple[str, ast.AST | None]]:
    yield from entries.items()
    # As Kubernetes and ECS list environment variables.
    yield _text(entries.get("name")), entries.get("value")


def _arguments(call: ast.Call) -> Iterator[tuple[str, ast.AST | None]]:
    keywords = {keyword.arg or "": keyword.value for keyword in call.keywords}
    if last_name(call.func) == "Secret":
        # Kubernetes' class, which takes the name of one.
        return
    yield from _entries(keywords)
    login = keywords.get("auth")
    if isinstance(login, ast.Tuple) and len(login.elts) == 2:
        yield "password", login.elts[1]
    for default in _defaults(call):
        yield _text(call.args[0]), default


def _defaults(call: ast.Call) -> list[ast.expr]:
    """What a call such as `os.getenv(name, default)` has for a value."""
    if last_name(call.func) not in _SETTERS or not call.args:
        return []
    found = [keyword.value for keyword in call.keywords if keyword.arg in _DEFAULTS]
    owner = last_name(call.func.value) if isinstance(call.func, ast.Attribute) else ""
    # A ConfigParser's `get` takes a section and a key.
    if last_name(call.func) != "get" or owner in ("environ", "Variable"):
        found += call.args[1:2]
    return found
