"""Lets one process load many files, each as if it were the first, since a fork costs more than a file does.

Most DAG files only build objects of their own. After such a file, the shim is put back as it was. Any other
file counts as having spoilt the process, and its result is only taken from a process that it had to itself.
"""

from __future__ import annotations

import functools
import itertools
import operator
import re
import sys
from collections.abc import Callable, Iterable
from types import ModuleType
from typing import Any

from leoflow_compiler.evaluate.load import Loaded
from leoflow_shim.api.catalog_operator import built, catalog_class, decorator_class
from leoflow_shim.runtime.files import install_guards
from leoflow_shim.session import session

# These keep no state that a call could change, but for the calls that `_SETTERS` matches.
_STATELESS = frozenset(
    {"__future__", "abc", "base64", "builtins", "collections", "copy", "dataclasses", "datetime", "dateutil"}
    | {"enum", "fnmatch", "functools", "glob", "hashlib", "io", "itertools", "json", "math", "os.path"}
    | {"packaging", "pathlib", "pendulum", "pprint", "pytz", "re", "shlex", "string", "textwrap", "typing"}
    | {"urllib", "uuid", "yaml", "zoneinfo", "contextlib", "gzip", "zlib"}
)
_SETTERS = re.compile(
    r"__|set(?!default$|$)|delattr|add_|register|reset|clear_|test|travel|freeze|week_|wraps|update_w|redirect|chdir"
)
# Of these, only the listed functions may be called. Those that read the host or the clock never really run.
_PARTLY = {
    "os": {"getenv", "getcwd", "listdir", "scandir", "walk", "fspath", "stat"},
    "logging": {"getLogger", "debug", "info", "warning", "error", "exception"},
    "random": {"random", "randint", "choice", "uniform"},
    "time": {"time", "sleep", "strftime"},
    **dict.fromkeys(
        ["sys", "csv", "shutil", "subprocess", "tempfile", "socket", "traceback"], frozenset[str]()
    ),
}
_IMPORTABLE = {*_STATELESS, *_PARTLY} - {"builtins"}
# Bounds what the garbage of earlier files can add up to.
_MOST_FILES = 250
_CACHE = type(functools.cache(len))
_SHIM = ("leoflow_shim", "leoflow_compiler.evaluate")


class _Record:
    """The contents of namespaces and collections, by identity."""

    def __init__(self, roots: Iterable[Any], follows: Callable[[str, Any], bool]) -> None:
        self._entries: list[tuple[Any, Any, tuple[Any, ...]]] = []
        self.caches: dict[Any, int] = {}
        pending, seen = list(roots), set()
        while pending:
            if id(owner := pending.pop()) in seen:
                continue
            seen.add(id(owner))
            if type(owner) is _CACHE:
                self.caches[owner] = owner.cache_info().currsize
            elif type(owner) in (list, set):
                self._entries.append((owner, None, tuple(owner)))
            elif (held := _namespace(owner)) is not None:
                self._entries.append((owner, tuple(held), tuple(held.values())))
                pending += [value for name, value in held.items() if follows(str(name), value)]
        self._views = [
            (owner if keys is None else _namespace(owner).values(), values)
            for owner, keys, values in self._entries
        ]
        self._volatile: list[int] = []
        self._gather_quiet()

    def _gather_quiet(self) -> None:
        """Those that have never changed are compared all at once."""
        quiet = [view for index, view in enumerate(self._views) if index not in self._volatile]
        self._now, then = [now for now, _ in quiet], [then for _, then in quiet]
        self._sizes, self._items = list(map(len, then)), list(itertools.chain.from_iterable(then))

    def _differs(self, index: int) -> bool:
        now, then = self._views[index]
        return len(now) != len(then) or not all(map(operator.is_, now, then))

    def changed(self) -> list[int]:
        items = itertools.chain.from_iterable(self._now)
        if list(map(len, self._now)) != self._sizes or not all(map(operator.is_, items, self._items)):
            self._volatile = sorted({*self._volatile, *filter(self._differs, range(len(self._views)))})
            self._gather_quiet()
        return list(filter(self._differs, self._volatile))

    def restore(self) -> None:
        for owner, keys, values in (self._entries[index] for index in self.changed()):
            if keys is None:
                owner.clear()
                (owner.update if isinstance(owner, set) else owner.extend)(values)
            elif isinstance(owner, type):
                for name in vars(owner).keys() - set(keys):
                    delattr(owner, name)
                for name, value in zip(keys, values, strict=True):
                    if vars(owner).get(name, self) is not value:
                        setattr(owner, name, value)
            else:
                (held := _namespace(owner)).clear()
                held.update(zip(keys, values, strict=True))


def _namespace(owner: Any) -> Any:
    if type(owner) is dict:
        return owner
    try:
        # Past any `__getattr__`, with which a run-time value would answer.
        return vars(owner) if isinstance(owner, type) else object.__getattribute__(owner, "__dict__")
    except AttributeError:
        return None


def _is_shims(name: str, value: Any) -> bool:
    kind = value if isinstance(value, type) else type(value)
    home = kind.__module__
    own = home.startswith(_SHIM) and home != "leoflow_shim.facts"
    return not name.startswith("__") and (own or type(value) in (dict, list, set, _CACHE))


@functools.lru_cache(len(_IMPORTABLE))
def _library_record(package: str, modules_loaded: int) -> _Record:
    """An import may have added to the package, hence the count."""

    def follows(name: str, value: Any) -> bool:
        home = (
            value.__name__
            if type(value) is ModuleType
            else value.__module__
            if isinstance(value, type)
            else ""
        )
        inside = home.partition(".")[0] == package and package != "sys"
        is_pythons = package == "sys" and name in ("modules", "path", "path_importer_cache")
        return not name.startswith("_") and not is_pythons and (inside or type(value) in (dict, list, set))

    return _Record([sys.modules[package]], follows)


class Pristine:
    """A process's state before its first file. It is taken before the fork, and each child inherits it."""

    def __init__(self, known_libraries: Iterable[str]) -> None:
        install_guards()
        self._modules, self._path, self._built = set(sys.modules), list(sys.path), len(built)
        shim = [module for name, module in sys.modules.items() if name.startswith(_SHIM) and name != __name__]
        classes = [*filter(None, map(catalog_class, list(built))), decorator_class("python")]
        self._shim = _Record([*shim, *classes], _is_shims)
        packages = {name.partition(".")[0] for name in known_libraries} & _IMPORTABLE
        self._libraries = {
            name: _library_record(name, len(sys.modules)) for name in packages if name in sys.modules
        }
        self._files, self._no_bytecode = 0, sys.dont_write_bytecode

    def was_plain(self, loaded: Loaded) -> bool:
        """Whether the last file neither changed what files share, nor could have seen an earlier one."""
        sys.dont_write_bytecode = self._no_bytecode
        packages = {name.partition(".")[0] for name in loaded.libraries}
        return (
            not session.changed_process
            and packages <= _IMPORTABLE
            and all(_is_harmless(*call) for call in session.library_calls)
            and not any(self._libraries[name].changed() for name in packages & self._libraries.keys())
            and not any(
                found.rule in ("load-error", "limit-exceeded") for found in loaded.evaluation.diagnostics
            )
        )

    def restore(self, loaded: Loaded) -> bool:
        """After a plain file. False if the process has learnt something that the record lacks, or is old."""
        new = sys.modules.keys() - self._modules
        packages = {name.partition(".")[0] for name in loaded.libraries}
        self._files += 1
        if new - session.module_names or len(built) > self._built or packages - self._libraries.keys():
            return False
        for name in new:
            del sys.modules[name]
        sys.path[:] = self._path
        self._shim.restore()
        for cache, size in self._shim.caches.items():
            if cache.cache_info().currsize != size:
                cache.cache_clear()
        return self._files < _MOST_FILES


def _is_harmless(package: str, name: str) -> bool:
    return (
        name in _PARTLY[package] if package in _PARTLY else package in _STATELESS and not _SETTERS.match(name)
    )
