"""Where the guards in a library's code differ from those in the project's."""

from __future__ import annotations

import functools
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from leoflow_compiler.loading.evaluate.libraries import findings, probes, yaml_variables
from leoflow_compiler.loading.parse.nodes import guard_name
from leoflow_shim.guards import calls, library
from leoflow_shim.guards.expressions import GUARDS
from leoflow_shim.guards.handlers import exception_classes
from leoflow_shim.symbolic.concrete import need
from leoflow_shim.symbolic.files import disk, within
from leoflow_shim.symbolic.shadows import is_knowable, sources_of
from leoflow_shim.symbolic.value import RuntimeValue

# The top-level names of the libraries that the listed ones brought in.
needed_packages: set[str] = set()
_importing: list[None] = []


@contextmanager
def importing() -> Iterator[None]:
    _importing.append(None)
    try:
        yield
    finally:
        _importing.pop()


def is_library(namespace: Mapping[str, Any]) -> bool:
    return namespace.get(guard_name("call")) is _call


def _call(function: Any) -> Any:
    guarded = calls.guarded(function)
    if guarded is function or isinstance(function, functools.partial):
        return guarded
    package, name, receiver = library.identify(function)
    if receiver is None and (special := _SPECIAL.get(f"{package}.{name}")):
        return functools.partial(special, guarded)
    if package == "logging" and name in ("exception", "error", "critical") and not _importing:
        return findings.note_logged
    if package in needed_packages:
        # Its settings pass through as they are, so a date from the clock among them stays a run-time value.
        return functools.partial(_call_needed, function, guarded)
    reads_files = package in library.FILE_PACKAGES and name not in ("getenv", "putenv")
    return _needing(guarded) if reads_files else guarded


def _call_needed(function: Any, guarded: Any, /, *args: Any, **kwargs: Any) -> Any:
    if _is_secret((args, kwargs)):
        return guarded(*args, **kwargs)
    return _needing(function)(*args, **kwargs)


def _is_secret(value: Any) -> bool:
    """A pin from a file is revealed only if it is a path in the project."""
    if not any(source.is_secret for source in sources_of(value)):
        return False
    shadow = value._leo.shadow if isinstance(value, RuntimeValue) else None
    return not (isinstance(shadow, str | os.PathLike) and within(os.fspath(shadow), disk.folders))


def _needing(function: Callable[..., Any]) -> Callable[..., Any]:
    """What a generator reads decides the DAG's shape, so the place that it reads must be concrete."""

    def known(value: Any) -> Any:
        return need(value, "a generator's input") if is_knowable(value) and not _is_secret(value) else value

    return lambda *args, **kwargs: function(*map(known, args), **{k: known(v) for k, v in kwargs.items()})


def _exception_classes(handled: Any, line: int) -> Any:
    kinds = exception_classes(handled, line)
    error = sys.exception()
    broad = {Exception, BaseException} & set(kinds if isinstance(kinds, tuple) else [kinds])
    if broad and error is not None and isinstance(error, kinds) and not _importing:
        findings.note_caught(error)
    return kinds


_OWN_GUARDS = {
    "call": _call,
    "exception_classes": _exception_classes,
    "managing": lambda manager, line: manager,
}
_SPECIAL = probes.SPECIAL | yaml_variables.SPECIAL
# A module's globals hide the built-ins, where the project's guards are.
GLOBALS = {guard_name(name): guard for name, guard in (GUARDS | _OWN_GUARDS).items()}
