"""Showing a rewrite, and putting it on disk."""

from __future__ import annotations

import contextlib
import difflib
import os
import shutil
import tempfile
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path

from leoflow_compiler.fix.run import Rewrite
from leoflow_compiler.paths import shown


def unified_diff(rewrite: Rewrite) -> Iterator[bytes]:
    """In the file's own bytes, so that `patch -p0` can apply it."""
    name = os.fsencode(shown(rewrite.path))
    old, new = BytesIO(rewrite.old).readlines(), BytesIO(rewrite.new).readlines()
    for line in difflib.diff_bytes(difflib.unified_diff, old, new, name, name):
        yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"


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
