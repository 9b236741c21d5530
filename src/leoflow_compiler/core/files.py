"""Writing an artifact so that a reader finds the old bytes or the new, never a part."""

from __future__ import annotations

import contextlib
import os


def holds(path: str, text: str) -> bool:
    # Opening a named pipe would wait for ever.
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return file.read() == text.encode()


def write_atomically(path: str, text: str) -> None:
    folder = os.path.dirname(path)
    os.makedirs(folder, exist_ok=True)
    # Not `tempfile`, whose files only their owner may read.
    temporary = os.path.join(folder, f".{os.urandom(8).hex()}.tmp")
    try:
        with open(temporary, "xb") as file:
            file.write(text.encode())
        os.replace(temporary, path)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(temporary)
