"""The libraries that the listed packages need. They are imported as they are, which is quick and suits any
library; then the few functions that read the environment or the clock are given the guards."""

from __future__ import annotations

import builtins
import sys
import sysconfig
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from types import CodeType, FunctionType, ModuleType
from typing import Any

from leoflow_compiler.loading.evaluate.libraries import guards
from leoflow_compiler.loading.evaluate.libraries.adjustments import adjust
from leoflow_compiler.loading.evaluate.libraries.import_reads import reporting_environment_reads
from leoflow_compiler.loading.evaluate.libraries.sources import library_source
from leoflow_shim.core.real_modules import is_real
from leoflow_shim.core.session import session
from leoflow_shim.symbolic.files import disk, within

SITE_FOLDERS = (sysconfig.get_path("purelib"), sysconfig.get_path("platlib"))
_READINGS = frozenset({"environ", "getenv", "expandvars", "now", "utcnow", "today", "yesterday", "tomorrow"})


class _NoAirflow:
    """Real Airflow may be installed beside the listed packages."""

    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> None:
        if name == "airflow":
            session.stop(
                "opaque-structure",
                "a library looks for Airflow's own files, which aren't used when compiling",
                "list that library under `real_imports:` in leoflow.yaml too",
            )


def install(
    import_against_shim: Callable[[str, Sequence[str]], Any], is_listed: Callable[[str], bool]
) -> None:
    real_import = builtins.__import__
    seen = set(sys.modules)
    depth = 0

    def hook(
        name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        nonlocal depth
        if not level and (name.partition(".")[0] == "airflow" or is_listed(name)):
            return import_against_shim(name, fromlist)  # type: ignore[no-any-return]
        before = len(sys.modules)
        watch = nullcontext() if depth else reporting_environment_reads()
        depth += 1
        try:
            with watch:
                module = real_import(name, globals, locals, fromlist, level)
        finally:
            depth -= 1
        if not depth and len(sys.modules) != before:
            fresh = sorted(sys.modules.keys() - seen)
            seen.update(fresh)
            for one in fresh:
                _adopt(one)
        return module

    builtins.__import__ = hook
    sys.meta_path.insert(0, _NoAirflow)


def _adopt(name: str) -> None:
    if is_real(name) or name in session.module_names or not isinstance(sys.modules[name], ModuleType):
        return
    members = vars(sys.modules[name])
    file = members.get("__file__")
    if not file or not within(file, disk.installed) or name.startswith("leoflow_"):
        return
    disk.library_files.add(("read", file))
    guards.needed_packages.add(name.partition(".")[0])
    adjust(name, sys.modules[name])
    reading = [
        one for one in _functions_in(members, name) if one.__code__.co_filename == file and _reads(one)
    ]
    if not reading:
        return
    rewritten = {(code.co_qualname, code.co_firstlineno): code for code in _nested(library_source(file).code)}
    members.update(guards.GLOBALS)
    for function in reading:
        code = rewritten.get((function.__code__.co_qualname, function.__code__.co_firstlineno))
        if code and code.co_freevars == function.__code__.co_freevars:
            function.__code__ = code


def _functions_in(members: Any, module: str, in_class: bool = False) -> Iterator[FunctionType]:
    # By `type`, since a lazy proxy would act on `isinstance`.
    for value in list(members.values()):
        if type(value) in (staticmethod, classmethod, property):
            value = value.fget if type(value) is property else value.__func__
        if type(value) is FunctionType:
            yield value
        elif not in_class and issubclass(type(value), type) and vars(value).get("__module__") == module:
            yield from _functions_in(vars(value), module, in_class=True)


def _reads(function: FunctionType) -> bool:
    return any(not _READINGS.isdisjoint(code.co_names) for code in _nested(function.__code__))


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if type(constant) is CodeType:
            yield from _nested(constant)
