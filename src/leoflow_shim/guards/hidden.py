"""Readings of the clock, the environment or the host that a library takes on the file's behalf."""

from __future__ import annotations

import datetime as dt
import os
import re
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

from leoflow_shim.guards import library
from leoflow_shim.symbolic.assumptions import Source
from leoflow_shim.symbolic.files import disk, importing_library
from leoflow_shim.symbolic.state import Opaque, ValueState
from leoflow_shim.symbolic.value import RuntimeValue

_WATCHED_PACKAGES = frozenset({"pendulum", "dateutil", "jinja2", "email"})
_PARSERS = frozenset({"parse", "from_format"})
# Far apart in each field, and both in long months of leap years, so that any day fits.
_PROBES = (dt.datetime(2000, 1, 1), dt.datetime(2004, 3, 2))
_ADDRESS = re.compile(r" at 0x[0-9a-f]+>")


def call_watched(package: str, name: str, function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    """Make the call, or raise Opaque if its result would depend on when or where it is made."""
    if package in library.FILE_PACKAGES:
        with disk.asked_by_project():
            # These are lazy: the fault would surface later, in another place under each Python.
            if name in ("glob", "rglob", "iterdir", "walk") and package != "glob":
                disk.admit(function.__self__ if package == "pathlib" else next(iter(args), "."), "list")
            # These go round `io.open`.
            if args and (package, name) in (("os", "open"), ("io", "FileIO")):
                args = (disk.admit(args[0], "read"), *args[1:])
            return function(*args, **kwargs)
    if package not in _WATCHED_PACKAGES:
        return function(*args, **kwargs)
    if name in _PARSERS:
        result = function(*args, **kwargs)
        if isinstance(result, dt.date) and _completed_from_clock(package, name, function, args, kwargs):
            raise Opaque(frozenset({Source("clock")}))
        return result
    outer = sys.getprofile()
    sys.setprofile(_watch)
    try:
        return function(*args, **kwargs)
    finally:
        sys.setprofile(outer)


def _watch(frame: FrameType, event: str, called: Any) -> None:
    source = None
    if event == "c_call":
        package, name, receiver = library.identify(called)
        # The arguments aren't shown here, so functions that read the clock only by default pass.
        source = library.source_of(package, name, receiver, (None, None))
        # Libraries ask for identities, threads and the working directory only for their own bookkeeping.
        if package == "builtins" or (source and source.kind == "host"):
            return
    elif event == "call" and frame.f_code is os.getenv.__code__:
        source = Source("host", "the whole environment")
    elif event == "call" and frame.f_code.co_name == "get_local_timezone":
        source = Source("host", "the local time zone")
    if source and not importing_library():
        raise Opaque(frozenset({source}))


def _completed_from_clock(package: str, name: str, function: Any, args: Any, kwargs: dict[str, Any]) -> bool:
    """Date parsers always read the clock, but use it only for what the text leaves out."""
    if name == "from_format":
        return not re.search("[YXxL]", args[1] if len(args) > 1 else kwargs["fmt"])
    option = {"pendulum": "now", "dateutil": "default"}.get(package)
    if option is None or kwargs.get(option):
        return False
    first, second = (function(*args, **{**kwargs, option: probe}) for probe in _PROBES)
    return bool(first != second) or args[:1] == ("now",)


def without_address(result: Any, text: Callable[[], str]) -> Any:
    """The text of most objects holds their address in memory, which is new in each process."""
    if type(result) is not str or " at 0x" not in result:
        return result
    written = text()
    if all(address in written for address in _ADDRESS.findall(result)):
        return result
    return RuntimeValue(ValueState(written, frozenset({Source("host", "an object's address in memory")})))
