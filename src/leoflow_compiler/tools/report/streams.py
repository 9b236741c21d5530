"""The edge that all printed text passes, whichever command or format wrote it."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterable, Iterator
from typing import Any, TextIO, cast

from leoflow_artifact.controls import spelt_out


class _Guarded:
    """A text stream that spells out control characters, and is otherwise the one that it wraps."""

    def __init__(self, stream: TextIO) -> None:
        self.stream = stream

    def write(self, text: str) -> int:
        self.stream.write(spelt_out(text))
        return len(text)

    def writelines(self, lines: Iterable[str]) -> None:
        for line in lines:
            self.write(line)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


@contextlib.contextmanager
def guarded_streams() -> Iterator[None]:
    stdout = cast(TextIO, _Guarded(sys.stdout))
    stderr = cast(TextIO, _Guarded(sys.stderr))
    with contextlib.redirect_stdout(stdout), contextlib.redirect_stderr(stderr):
        yield


def unguarded(stream: TextIO) -> TextIO:
    """For our own colours and cursor movements. The caller spells out any user's text among them."""
    if isinstance(stream, _Guarded):
        return stream.stream
    return stream
