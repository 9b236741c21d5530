"""Loads and runs a project's rules in this process, which can take no other work afterwards."""

from __future__ import annotations

import inspect
import os
import signal
import sys
import traceback
import types
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import source_from_cache
from typing import Any, NoReturn

from leoflow_compiler.check.rule import Rule, Snippet
from leoflow_compiler.check.rules.rule_failed import RULE as RULE_FAILED
from leoflow_compiler.check.team.files import rule_folders
from leoflow_compiler.core.diagnostics import Diagnostic, Note, Span
from leoflow_compiler.core.paths import is_within
from leoflow_compiler.loading.outcome import Evaluation
from leoflow_compiler.project.config.bounds import Bounds, help_to_allow
from leoflow_compiler.project.config.model import Config
from leoflow_compiler.project.context import Context

Inputs = set[tuple[str, str]]
# Gives a rule's findings, or its description.
Use = Callable[[Rule], Iterable[Any]]

_ACCESS = {"open": "read", "os.listdir": "list", "os.scandir": "list"}


class _Stop(BaseException):
    """Its text says what is wrong with a rule. A rule's own `except Exception` doesn't catch it."""


class _UnsavedModules:
    """Has a rule import a helper as it is in the editor."""

    def __init__(self, config: Config) -> None:
        self._config = config

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path)
        if not (spec and spec.origin and os.path.realpath(spec.origin) in self._config.overlay):
            return None
        spec.loader = _CompiledModule(name, spec.origin, _code_of(spec.origin, self._config))
        return spec


class _CompiledModule(SourceFileLoader):
    def __init__(self, name: str, path: str, code: types.CodeType) -> None:
        super().__init__(name, path)
        self._code = code

    def get_code(self, fullname: str) -> types.CodeType:
        return self._code


def use_rules(files: Mapping[str, str], use: Use, config: Config, seconds: float) -> tuple[list[Any], Inputs]:
    """All that `use` gave, a diagnostic for each rule that failed, and the paths that the rules read."""
    inputs = _prepare(config, seconds)
    results: list[Any] = []
    for rule_id, file in files.items():
        try:
            signal.setitimer(signal.ITIMER_REAL, seconds)
            results.extend(use(_load(rule_id, file, config)))
        except BaseException as error:
            results.append(_failure(rule_id, file, error, config))
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
    return results, inputs


def findings_of(rule: Rule, evaluation: Evaluation, context: Context) -> Iterator[Diagnostic]:
    findings: list[object] = []
    if rule.check_file:
        findings += rule.check_file(evaluation, context) or ()
    if rule.check_dag:
        for built in evaluation.dags:
            findings += rule.check_dag(built, context) or ()
    for found in findings:
        if not isinstance(found, Diagnostic) or found.rule != rule.id:
            raise _Stop("yields something that its `RULE.at` didn't make")
        if not (_is_span(found.span) and isinstance(found.message, str) and isinstance(found.help, str)):
            raise _Stop("must give `RULE.at` a span, a message and a help text")
        notes = []
        for note in found.notes:
            if not (isinstance(note, Note) and isinstance(note.message, str) and _is_span(note.span)):
                raise _Stop("must give each of its notes as `Note(message, span)`")
            notes.append(Note(note.message, _absolute(note.span, context.config)))
        span = _absolute(found.span, context.config)
        yield replace(found, span=span, notes=tuple(notes), explanation=inspect.cleandoc(rule.explanation))


def _is_span(span: object) -> bool:
    if not (isinstance(span, Span) and isinstance(span.file, str | os.PathLike)):
        return False
    return all(isinstance(number, int) for number in span[1:])


def _absolute(span: Span, config: Config) -> Span:
    """A rule may write its own, such as `Span("pools.txt", 3)`, which ends where it starts."""
    end = max((span.line, span.column), (span.end_line, span.end_column))
    return Span(os.path.normpath(os.path.join(config.root, span.file)), span.line, span.column, *end)


def description_of(rule: Rule) -> Iterator[dict[str, Any]]:
    description: dict[str, Any] = {"id": rule.id, "severity": rule.severity, "explanation": rule.explanation}
    for kind, snippets in (("valid", rule.valid), ("invalid", rule.invalid)):
        description[kind] = [asdict(Snippet(one) if isinstance(one, str) else one) for one in snippets]
    yield description


def _prepare(config: Config, seconds: float) -> Inputs:
    inputs: Inputs = set()
    ours = (*sys.path, sys.prefix)

    def record(event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _ACCESS or isinstance(arguments[0], int):
            return
        path = os.path.abspath(os.fsdecode(arguments[0] or "."))
        is_installed = any(is_within(path, one) and not is_within(config.root, one) for one in ours)
        if is_installed:
            return
        # A helper's bytecode may be read in place of its source.
        if os.path.basename(os.path.dirname(path)) == "__pycache__" and path.endswith(".pyc"):
            path = source_from_cache(path)
        inputs.add((_ACCESS[event], path))

    def stop(*_: object) -> NoReturn:
        raise _Stop(f"takes more than {seconds:g} s")

    os.chdir(config.root)
    sys.dont_write_bytecode = True
    sys.path += rule_folders(config)
    if config.overlay:
        sys.meta_path.insert(sys.meta_path.index(PathFinder), _UnsavedModules(config))
    sys.addaudithook(record)
    signal.signal(signal.SIGALRM, stop)
    return inputs


def _code_of(file: str, config: Config) -> types.CodeType:
    # It is opened in any case, which records it as an input.
    with open(file, "rb") as stream:
        source = stream.read()
    if (unsaved := config.overlay.get(os.path.realpath(file))) is not None:
        source = unsaved.encode("latin-1")
    return compile(source, file, "exec", dont_inherit=True)


def _load(rule_id: str, file: str, config: Config) -> Rule:
    module = types.ModuleType(f"leoflow_rule_{rule_id.replace('-', '_')}")
    module.__file__ = file
    sys.modules[module.__name__] = module
    exec(_code_of(file, config), vars(module))
    rule = vars(module).get("RULE")
    if not isinstance(rule, Rule):
        raise _Stop("sets no `RULE = Rule(...)`; start a helper's name with `_`")
    if rule.id != rule_id:
        raise _Stop(f"calls itself `{rule.id}`, and a rule's id must match its file's name")
    if rule.severity not in ("error", "warning"):
        raise _Stop("needs the severity `error` or `warning`")
    if not (isinstance(rule.explanation, str) and rule.explanation.strip()):
        raise _Stop("needs a text as its `explanation`")
    if isinstance(rule.valid, str | Snippet) or isinstance(rule.invalid, str | Snippet):
        raise _Stop("needs a list of snippets as its `valid` and as its `invalid`")
    if rule.summarize or rule.check_project or not (rule.check_dag or rule.check_file):
        raise _Stop("must set `check_dag` or `check_file`, and no other check")
    return rule


def _failure(rule_id: str, file: str, error: BaseException, config: Config) -> Diagnostic:
    span = Span(file)
    for frame, line in traceback.walk_tb(error.__traceback__):
        if _is_rule_code(frame.f_code.co_filename, config):
            span = Span(frame.f_code.co_filename, line, 1, line, 1)
    if (
        isinstance(error, SyntaxError)
        and error.filename
        and error.lineno
        and _is_rule_code(error.filename, config)
    ):
        span = Span(error.filename, error.lineno, 1, error.lineno, 1)
    if isinstance(error, _Stop):
        return failed(rule_id, span, str(error))
    found = failed(rule_id, span, f"raised {type(error).__name__}: {error}".removesuffix(": "))
    if isinstance(error, PermissionError) and config.sandbox != "off":
        return replace(found, help=_help_with_refusal(error, config))
    return found


def _help_with_refusal(error: PermissionError, config: Config) -> str:
    help = "in the sandbox, a rule can read the checkout, and can't write, connect or start a program"
    path = error.filename
    if isinstance(path, str) and os.path.exists(path) and not Bounds(config).holds(path):
        return f"{help}; to let it read this path, {help_to_allow(path)}"
    return help


def _is_rule_code(file: str, config: Config) -> bool:
    return any(is_within(file, folder) for folder in rule_folders(config))


def failed(rule_id: str, span: Span, what: str) -> Diagnostic:
    help = f"fix the rule, or list `{rule_id}` under `ignore:` until then"
    return RULE_FAILED.at(span, f"the rule `{rule_id}` {what}", help)
