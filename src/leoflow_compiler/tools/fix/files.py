"""Showing a rewrite, and putting it on disk."""

from __future__ import annotations

import contextlib
import difflib
import itertools
import os
import re
import shutil
import tempfile
import tokenize
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

from leoflow_artifact.controls import spelt_out
from leoflow_compiler.core.paths import shown
from leoflow_compiler.tools.fix.run import Rewrite

_LINE = re.compile(rb"(.(?:\xef\xbb\xbf)?)(.*?)(\r?\n)", re.DOTALL)


class Patch(NamedTuple):
    text: bytes
    # False if control characters had to be spelt out, so that it no longer matches the file.
    applies: bool


def unified_diff(rewrite: Rewrite) -> Patch:
    """In the file's own bytes, so that `patch -p0` can apply it."""
    encoding = tokenize.detect_encoding(BytesIO(rewrite.old).readline)[0].removesuffix("-sig")
    name = _quoted(shown(rewrite.path))
    # With no context, it leaves out control characters that are merely near a change.
    for context in (3, 0):
        lines = list(_hunks(rewrite, context))
        safe = [_without_controls(line, encoding) for line in lines]
        if safe == lines:
            break
    return Patch(b"".join([b"--- %s\n+++ %s\n" % (name, name), *safe]), safe == lines)


def _hunks(rewrite: Rewrite, context: int) -> Iterator[bytes]:
    old, new = BytesIO(rewrite.old).readlines(), BytesIO(rewrite.new).readlines()
    lines = difflib.diff_bytes(difflib.unified_diff, old, new, n=context)
    for line in itertools.islice(lines, 2, None):
        yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"


def _without_controls(line: bytes, encoding: str) -> bytes:
    """A byte order mark and a CRLF are how the file is stored, and they stay."""
    parts = _LINE.fullmatch(line)
    assert parts
    start, text, end = parts.groups()
    return start + spelt_out(text.decode(encoding)).encode(encoding) + end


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
