"""Showing a rewrite, and putting it on disk."""

from __future__ import annotations

import contextlib
import difflib
import os
import re
import shutil
import tempfile
import tokenize
from collections.abc import Callable, Iterator
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

from leoflow_artifact.controls import spelt_out
from leoflow_compiler.core.paths import shown
from leoflow_compiler.loading.redaction.excerpts import masked_code
from leoflow_compiler.tools.fix.run import Rewrite

_LINE = re.compile(rb"((?:\xef\xbb\xbf)?)(.*?)(\r?\n|)", re.DOTALL)


class Patch(NamedTuple):
    text: bytes
    # False if a secret is masked or a control character spelt out, so that it doesn't match the file.
    applies: bool


def unified_diff(rewrite: Rewrite) -> Patch:
    """In the file's own bytes, so that `patch -p0` can apply it."""
    encoding = tokenize.detect_encoding(BytesIO(rewrite.old).readline)[0].removesuffix("-sig")
    name = _quoted(shown(rewrite.path))
    old, new = BytesIO(rewrite.old).readlines(), BytesIO(rewrite.new).readlines()
    matcher = difflib.SequenceMatcher(None, old, new)
    shown_old, shown_new = _Shown(old, encoding), _Shown(new, encoding)
    # With no context, it leaves out secrets and control characters that are merely near a change.
    for context in (3, 0):
        groups = list(matcher.get_grouped_opcodes(context))
        lines = list(_hunks(groups, old.__getitem__, new.__getitem__))
        safe = list(_hunks(groups, shown_old.line, shown_new.line))
        if safe == lines:
            break
    return Patch(b"".join([b"--- %s\n+++ %s\n" % (name, name), *safe]), safe == lines)


class _Shown:
    """A file's lines as a report may show them."""

    def __init__(self, lines: list[bytes], encoding: str) -> None:
        self._lines = lines
        self._encoding = encoding
        self._source = b"".join(lines).decode(encoding).removeprefix("\ufeff")

    def line(self, index: int) -> bytes:
        """A byte order mark and a CRLF are how the file is stored, and they stay."""
        parts = _LINE.fullmatch(self._lines[index])
        assert parts
        start, text, end = parts.groups()
        masked = masked_code(self._source, index + 1, text.decode(self._encoding))
        return start + spelt_out(masked).encode(self._encoding) + end


def _hunks(
    groups: list[list[Any]], old: Callable[[int], bytes], new: Callable[[int], bytes]
) -> Iterator[bytes]:
    for group in groups:
        yield b"@@ -%s +%s @@\n" % (_range(group[0][1], group[-1][2]), _range(group[0][3], group[-1][4]))
        for tag, old_start, old_end, start, end in group:
            for index in range(old_start, old_end):
                yield _ended((b" " if tag == "equal" else b"-") + old(index))
            for index in range(start, end) if tag != "equal" else ():
                yield _ended(b"+" + new(index))


def _range(start: int, end: int) -> bytes:
    if end - start == 1:
        return b"%d" % end
    return b"%d,%d" % (start + 1 if end > start else start, end - start)


def _ended(line: bytes) -> bytes:
    return line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"


def _quoted(name: str) -> bytes:
    """As git quotes an unusual name, which `patch` reads too."""
    data = os.fsencode(name)
    if name.isprintable():
        return data
    return b'"%s"' % re.sub(rb"[^\w./-]", lambda found: b"\\%03o" % ord(found[0]), data)


def is_current(rewrite: Rewrite) -> bool:
    return Path(rewrite.path).read_bytes() == rewrite.old


def write(rewrite: Rewrite) -> None:
    """A reader finds the old bytes or the new, never a part."""
    descriptor, temporary = tempfile.mkstemp(".tmp", ".", os.path.dirname(rewrite.path))
    try:
        with open(descriptor, "wb") as file:
            file.write(rewrite.new)
        status = os.stat(rewrite.path)
        with contextlib.suppress(PermissionError):
            os.chown(temporary, status.st_uid, status.st_gid)
        shutil.copymode(rewrite.path, temporary)
        os.replace(temporary, rewrite.path)
    finally:
        Path(temporary).unlink(missing_ok=True)
