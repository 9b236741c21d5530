"""Standard input for a DAG file. Empty input would pass for a value, and end up in the artifact."""

from __future__ import annotations

import io
from typing import Any

from leoflow_shim.core.session import session


class _Refusing(io.RawIOBase):
    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        session.stop(
            "load-error", "the file reads standard input while it loads", "take the value from a param"
        )


def no_input() -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BufferedReader(_Refusing()), encoding="utf-8")
