"""Standard input for a DAG file. Empty input would pass for a value, and end up in the artifact."""

from __future__ import annotations

import io
import os
import sys
from typing import Any, NoReturn

from leoflow_shim.core import audit
from leoflow_shim.core.session import session


def _refuse() -> NoReturn:
    session.stop("load-error", "the file reads standard input while it loads", "take the value from a param")


class _Refusing(io.RawIOBase):
    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        _refuse()


def no_input() -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BufferedReader(_Refusing()), encoding="utf-8")


def _refuse_opening(args: tuple[Any, ...]) -> None:
    if session.loading and type(args[0]) is int and args[0] == 0:
        _refuse()


def _read(descriptor: int, count: int) -> bytes:
    if descriptor == 0:
        _refuse()
    return os.read(descriptor, count)


def guard_descriptor() -> None:
    """Closes the ways to standard input that go round `sys.stdin`."""
    vars(sys)["__stdin__"] = sys.stdin
    session.import_functions["os.read"] = _read
    audit.watch("open", _refuse_opening)
