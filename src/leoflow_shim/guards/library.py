"""What we know about the libraries that really run: which calls are pure, and which ask the world."""

from __future__ import annotations

import datetime as dt
import io
import os
import pathlib
import re
import sys
import types
from typing import Any, NamedTuple

from leoflow_shim.core.session import session
from leoflow_shim.symbolic.assumptions import MACHINE, Source
from leoflow_shim.symbolic.files import CONNECTS, STARTS, WRITES
from leoflow_shim.symbolic.value import MUTATORS, PATH_WRITES, RuntimeValue, unknown

PACKAGES = {
    "posix": "os",
    "posixpath": "os.path",
    "genericpath": "os.path",
    "urllib.request": "urllib.request",
    **{f"numpy.random{part}": "random" for part in ("", ".mtrand", "._generator", ".bit_generator")},
    **{
        f"importlib.resources.{part}": "importlib.resources" for part in ("_common", "_legacy", "_functional")
    },
}
FILE_PACKAGES = frozenset({"os", "os.path", "io", "pathlib", "glob"})
NEED_THE_FRAME = frozenset({globals, locals, vars, dir})

# Their functions change nothing, so a call with a run-time value in it needn't be made.
PURE_PACKAGES = frozenset(
    {*FILE_PACKAGES, "json", "yaml", "tomllib", "ast", "re", "string", "textwrap"}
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
    | {
        "pow",
        "divmod",
        "chr",
        "ord",
        "hex",
        "oct",
        "bin",
        "set",
        "frozenset",
        "join",
        "format_map",
        "complex",
    }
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
    | {"enum", "contextlib", "abc", "logging", "weakref", "sys", "inspect", "attr", "attrs"}
)
COMPARING = frozenset({"sorted", "min", "max", "set", "frozenset"})
CONSUMERS = frozenset({"join", "sorted", "sum", "min", "max"})
# Built-ins whose result is the same in any order, unless they are given a `key`.
ORDER_BLIND = frozenset({"len", "set", "frozenset", "sorted", "min", "max", "any", "all", "bool"})
# These give text, and so see the order of a set at any depth.
SHOWING = frozenset({"repr", "ascii", "format", "format_map", "print"})
MUTATING_METHODS = MUTATORS | {"write", "writelines", "writerow", "writerows", "put", "appendleft", "popleft"}
# Whether these raise depends on the text that they are given, which is what a `try` around them is for.
CONVERTERS = frozenset(
    {"int", "float", "Decimal", "loads", "safe_load", "literal_eval", "strptime", "fromisoformat", "parse"}
)
HOST_ATTRIBUTES = {
    "sys": {"executable", "argv", "prefix", "base_prefix", "version", "hexversion", "flags"},
    "time": {"tzname", "timezone", "altzone", "daylight"},
}
INSTALLATION_ATTRIBUTES = frozenset({"__file__", "__version__"})
STAT_ATTRIBUTES = frozenset(
    {"st_uid", "st_gid", "st_ino", *(f"st_{kind}time{unit}" for kind in "acm" for unit in ("", "_ns"))}
)

_CLOCK = {
    "datetime": {"now", "utcnow", "today"},
    "pendulum": {"now", "utcnow", "today", "yesterday", "tomorrow"},
    "pandas": {"now", "utcnow", "today"},
    "time": {
        name + unit
        for name in ("time", "monotonic", "perf_counter", "process_time", "thread_time", "clock_gettime")
        for unit in ("", "_ns")
    },
}
# These read the clock when they are given no more than this many arguments.
_CLOCK_BY_DEFAULT = {"localtime": 0, "gmtime": 0, "ctime": 0, "asctime": 0, "strftime": 1}
# Text that numpy and pandas complete from the clock, in compiled code that no guard sees.
_PRESENT = re.compile(r"\s*(now|today|\d{1,2}(:\d.*|\s*[ap]m\b.*))\s*", re.IGNORECASE)
_RANDOM = {
    "pandas": {"sample"},
    # They give whatever the memory held.
    "numpy": {"empty", "empty_like"},
    "uuid": {"uuid1", "uuid4", "uuid6", "uuid7"},
    "os": {"urandom", "getrandom"},
    "builtins": {"id", "hash", "__hash__"},
}
_HOST = {
    "os": {name for name in dir(os) if name.startswith("get") and name != "getcwd"}
    | {"cpu_count", "process_cpu_count", "uname", "sched_getaffinity", "sysconf", "statvfs", "times"},
    "uuid": {"getnode"},
    "traceback": {"format_exc", "format_exception", "format_tb"},
    "logging": {"getEffectiveLevel", "isEnabledFor", "hasHandlers", "makeLogRecord", "LogRecord"},
    "thread": {"get_ident", "get_native_id"},
    "locale": {"getlocale", "getdefaultlocale", "getpreferredencoding", "getencoding"},
    "zoneinfo": {"available_timezones"},
    "dateutil": {"tzlocal"},
    "os.path": {"getmtime", "getctime", "getatime"},
    "pathlib": {"home", "owner"},
    "socket": {"gethostname", "getfqdn"},
    "shutil": {"which", "disk_usage"},
    "tempfile": {"gettempdir", "gettempprefix", "mktemp"},
    "multiprocessing": {"cpu_count", "current_process", "parent_process", "get_start_method"},
    "pendulum": {"local_timezone", "get_local_timezone"},
    "importlib": {"version", "distribution", "distributions", "entry_points"},
}
_HOST_PACKAGES = frozenset({"platform", "getpass", "pwd", "grp", "sysconfig", "site", "resource"})
_EFFECT_PACKAGES = {"subprocess": STARTS, "urllib.request": CONNECTS, "tempfile": WRITES, "shutil": WRITES}
_EFFECT_PACKAGES["multiprocessing"] = STARTS
_EFFECT_PACKAGES |= dict.fromkeys(["smtplib", "ftplib", "imaplib"], CONNECTS)
_WITHOUT_EFFECT = frozenset({"pathname2url", "url2pathname", "list2cmdline"})
# The audit hook would stop most of these, but not warn of one that is given a run-time value.
_EFFECTS = {
    "os": dict.fromkeys(["system", "popen"], STARTS)
    | dict.fromkeys(["mkdir", "makedirs", "mkfifo", "mknod", "remove", "unlink", "rmdir"], WRITES)
    | dict.fromkeys(["rename", "replace", "chmod", "symlink"], WRITES),
    "pathlib": dict.fromkeys(PATH_WRITES, WRITES),
    "concurrent": {"ProcessPoolExecutor": STARTS},
}
LOG_METHODS = frozenset({"debug", "info", "warning", "warn", "error", "exception", "critical", "log"})


def is_logging(path: str) -> bool:
    """Whether a dotted name, which isn't imported, is a logger's method."""
    owner, _, name = path.rpartition(".")
    return name in LOG_METHODS and "log" in owner.lower()


def identify(function: Any) -> tuple[str, str, Any]:
    """The package, the name, and the object that it is a method of, if any."""
    receiver = getattr(function, "__self__", None)
    if isinstance(receiver, types.ModuleType):
        receiver = None
    owner = function if receiver is None else receiver if isinstance(receiver, type) else type(receiver)
    module = getattr(owner, "__module__", None) or getattr(
        getattr(owner, "__objclass__", None), "__module__", ""
    )
    package = PACKAGES.get(module) or module.partition(".")[0].lstrip("_")
    return package, getattr(function, "__name__", ""), receiver


def source_of(
    package: str, name: str, receiver: Any, args: tuple[Any, ...], kwargs: dict[str, Any] | None = None
) -> Source | None:
    """Where the call's result comes from, if that isn't its arguments."""
    if isinstance(receiver, type) and name in _CLOCK["datetime"] and hasattr(receiver, "isoformat"):
        return Source("clock")
    if name in _CLOCK.get(package, ()) or (
        package == "time" and len(args) <= _CLOCK_BY_DEFAULT.get(name, -1)
    ):
        return Source("clock")
    if package in ("numpy", "pandas") and names_the_present((args, kwargs)):
        return Source("clock")
    if package in ("random", "secrets") or name in _RANDOM.get(package, ()):
        return Source("random")
    if package in _HOST_PACKAGES or name in _HOST.get(package, ()) or _names_home(name, receiver, args):
        return MACHINE
    if (package, name) == ("warnings", "catch_warnings") and kwargs and kwargs.get("record"):
        return Source("host", "the warnings of libraries")
    if (package, name) == ("urllib.request", "Request"):
        return Source("host", "the network")
    if name in _EFFECTS.get(package, ()):
        return Source("effect", _EFFECTS[package][name])
    if (package, name) == ("io", "open") and args[1:] and type(args[1]) is str and set(args[1]) & set("wax+"):
        return None if type(args[0]) is str and args[0] == os.devnull else Source("effect", WRITES)
    if package in _EFFECT_PACKAGES and name not in _WITHOUT_EFFECT:
        return Source("effect", _EFFECT_PACKAGES[package])
    return None


def names_the_present(value: Any, depth: int = 4) -> bool:
    if type(value) is str:
        return bool(_PRESENT.fullmatch(value))
    if type(value) is dict:
        value = list(value.values())
    if type(value) not in (list, tuple) or not depth:
        return False
    return any(names_the_present(item, depth - 1) for item in value)


def reads_local_zone(package: str, name: str, receiver: Any, args: Any, kwargs: dict[str, Any]) -> bool:
    if package == "time":
        return name in ("localtime", "mktime", "ctime")
    if isinstance(receiver, type) and issubclass(receiver, dt.date):
        return name == "fromtimestamp" and _all_none(*args[1:], kwargs.get("tz"))
    if not isinstance(receiver, dt.datetime):
        return False
    if name == "astimezone":
        return receiver.tzinfo is None or _all_none(*args, kwargs.get("tz"))
    if name == "strftime":
        return any(type(layout) is str and "%s" in layout for layout in args)
    return name == "timestamp" and receiver.tzinfo is None


def _all_none(*values: object) -> bool:
    return all(value is None for value in values)


def _names_home(name: str, receiver: Any, args: tuple[Any, ...]) -> bool:
    if name != "expanduser":
        return False
    path = receiver if isinstance(receiver, pathlib.PurePath) else next(iter(args), "~")
    return isinstance(path, RuntimeValue) or os.fspath(path).startswith("~")


def is_output(package: str, name: str, receiver: Any, kwargs: dict[str, Any]) -> bool:
    """Printing and logging change nothing in the DAG, and must not need a value."""
    if package != "logging" and isinstance(kwargs.get("file", kwargs.get("stream", sys.stdout)), io.StringIO):
        return False
    if name == "write" and (receiver is sys.__stdout__ or receiver is sys.__stderr__):
        return receiver is not None
    if package == "logging":
        return name in LOG_METHODS or name in ("basicConfig", "setLevel", "dictConfig", "fileConfig")
    return (package, name) in (("builtins", "print"), ("pprint", "pprint"), ("warnings", "warn"))


class _Version(NamedTuple):
    major: int
    minor: int
    micro: int


def python_version() -> RuntimeValue:
    """`sys.version_info`: that of the tasks' Python, so never of the one that compiles."""
    source = Source("python", "version")
    major, minor = session.pins["python"]["version"][0].split(".")[:2]
    return unknown("sys.version_info", source, shadow=_Version(int(major), int(minor), 0))
