"""What we know about the libraries that really run: which calls are pure, and which ask the world."""

from __future__ import annotations

import os
import pathlib
import sys
from typing import Any, NamedTuple

from leoflow_shim.runtime.assumptions import Source
from leoflow_shim.runtime.files import CONNECTS, STARTS, WRITES
from leoflow_shim.runtime.value import Runtime, unknown
from leoflow_shim.session import session

PACKAGES = {
    "posix": "os",
    "posixpath": "os.path",
    "genericpath": "os.path",
    "urllib.request": "urllib.request",
}
NEED_THE_FRAME = frozenset({globals, locals, vars, dir, sys._getframe})

# Their functions change nothing, so a call with a run-time value in it needn't be made.
PURE_PACKAGES = frozenset(
    {"os", "os.path", "io", "pathlib", "glob", "json", "yaml", "tomllib", "ast", "re", "string", "textwrap"}
    | {"urllib", "base64", "binascii", "hashlib", "zlib", "uuid", "shlex", "html", "fnmatch", "ipaddress"}
    | {"datetime", "time", "calendar", "zoneinfo", "pendulum", "dateutil", "math", "decimal", "statistics"}
    | {"packaging", "pytz", "jinja2", "distutils", "csv", "codecs", "unicodedata", "pprint", "inspect"}
)
PURE_RECEIVERS = frozenset({"re", "string", "jinja2", "packaging", "decimal", "uuid", "urllib"})
PURE_BUILTINS = frozenset(
    {
        "int",
        "float",
        "bool",
        "bytes",
        "repr",
        "ascii",
        "format",
        "abs",
        "round",
        "min",
        "max",
        "sum",
        "sorted",
    }
    | {"pow", "divmod", "chr", "ord", "hex", "oct", "bin", "set", "frozenset", "join", "format_map"}
)
# Pure too, but run-time values among the items don't stop them.
COLLECTORS = frozenset({"list", "tuple", "dict", "len"})
# These only hold or pass on what they are given.
STRUCTURAL_PACKAGES = frozenset(
    {
        "builtins",
        "itertools",
        "functools",
        "operator",
        "copy",
        "collections",
        "dataclasses",
        "types",
        "typing",
    }
    | {"enum", "contextlib", "abc", "logging", "weakref", "sys", "inspect"}
)
CONSUMERS = frozenset({"join", "sorted", "sum", "min", "max"})
TAKE_ORDER = frozenset(
    {"list", "tuple", "enumerate", "zip", "map", "filter", "iter", "join", "extend", "fromkeys"}
)
HOST_ATTRIBUTES = frozenset({"executable", "argv", "prefix", "base_prefix", "version"})

_CLOCK = {
    "datetime": {"now", "utcnow", "today"},
    "pendulum": {"now", "utcnow", "today", "yesterday", "tomorrow"},
    "time": {"time", "time_ns", "monotonic", "monotonic_ns", "perf_counter", "process_time"},
}
# These read the clock when they are given no more than this many arguments.
_CLOCK_BY_DEFAULT = {"localtime": 0, "gmtime": 0, "ctime": 0, "asctime": 0, "strftime": 1}
_RANDOM = {
    "uuid": {"uuid1", "uuid4", "uuid6", "uuid7"},
    "os": {"urandom", "getrandom"},
    "builtins": {"id", "hash"},
}
_HOST = {
    "os": {
        "getcwd",
        "getlogin",
        "getpid",
        "getuid",
        "geteuid",
        "getgid",
        "cpu_count",
        "uname",
        "sched_getaffinity",
    },
    "os.path": {"getmtime", "getctime", "getatime"},
    "pathlib": {"home", "cwd", "owner"},
    "socket": {"gethostname", "getfqdn"},
    "shutil": {"which", "disk_usage"},
    "tempfile": {"gettempdir", "gettempprefix", "mktemp"},
    "multiprocessing": {"cpu_count"},
    "pendulum": {"local_timezone", "get_local_timezone"},
    "importlib": {"version", "distribution", "distributions", "entry_points"},
}
_HOST_PACKAGES = frozenset({"platform", "getpass", "pwd", "grp", "sysconfig", "site"})
_EFFECT_PACKAGES = {"subprocess": STARTS, "urllib.request": CONNECTS, "tempfile": WRITES, "shutil": WRITES}
_EFFECT_PACKAGES |= dict.fromkeys(["smtplib", "ftplib", "imaplib"], CONNECTS)
LOG_METHODS = frozenset({"debug", "info", "warning", "warn", "error", "exception", "critical", "log"})


def source_of(package: str, name: str, receiver: Any, args: tuple[Any, ...]) -> Source | None:
    """Where the call's result comes from, if that isn't its arguments."""
    if isinstance(receiver, type) and name in _CLOCK["datetime"] and hasattr(receiver, "isoformat"):
        return Source("clock")
    if name in _CLOCK.get(package, ()) or (
        package == "time" and len(args) <= _CLOCK_BY_DEFAULT.get(name, -1)
    ):
        return Source("clock")
    if package in ("random", "secrets") or name in _RANDOM.get(package, ()):
        return Source("random")
    if package in _HOST_PACKAGES or name in _HOST.get(package, ()) or _names_home(name, receiver, args):
        return Source("host", "the machine that loads the file")
    if package in _EFFECT_PACKAGES:
        return Source("effect", _EFFECT_PACKAGES[package])
    return None


def _names_home(name: str, receiver: Any, args: tuple[Any, ...]) -> bool:
    if name != "expanduser":
        return False
    path = receiver if isinstance(receiver, pathlib.PurePath) else next(iter(args), "~")
    return isinstance(path, Runtime) or os.fspath(path).startswith("~")


def is_output(package: str, name: str) -> bool:
    """Printing and logging change nothing in the DAG, and must not need a value."""
    if package == "logging":
        return name in LOG_METHODS or name in ("basicConfig", "setLevel", "dictConfig", "fileConfig")
    return (package, name) in (("builtins", "print"), ("pprint", "pprint"), ("warnings", "warn"))


class _Version(NamedTuple):
    major: int
    minor: int
    micro: int


def python_version() -> Runtime:
    """`sys.version_info`: that of the tasks' Python, so never of the one that compiles."""
    source = Source("python", "version")
    major, minor = session.pins["python"]["version"][0].split(".")[:2]
    return unknown("sys.version_info", source, shadow=_Version(int(major), int(minor), 0))
