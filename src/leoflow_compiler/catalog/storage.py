"""The files of a catalog: JSON objects with one entry to a line, so that each can be parsed alone."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

FORMAT = 1
INDEX = "index.json"

Record = dict[str, Any]


def render(entries: Mapping[str, object]) -> bytes:
    lines = (
        f"{json.dumps(key)}:{json.dumps(entries[key], separators=(',', ':'))}" for key in sorted(entries)
    )
    return ("{\n" + ",\n".join(lines) + "\n}\n").encode()


def package_files(index: Record) -> list[str]:
    return [f"{key.removeprefix('package ')}.json" for key in sorted(index) if key.startswith("package ")]


def digest(index: Record, contents: Iterable[bytes]) -> str:
    """Of the index and its `package_files`, whichever line ends git gave them."""
    rest = render({key: entry for key, entry in index.items() if key != "digest"})
    return hashlib.sha256(b"".join([rest, *contents]).replace(b"\r\n", b"\n")).hexdigest()[:16]


def operator_key(path: str) -> str:
    """Modules are filed under their dotted names, which a class's path could equal."""
    return f"operator {path}"


def methods_key(path: str) -> str:
    """A hook's methods have a line of their own, so that importing its module doesn't parse them."""
    return f"methods {path}"


class PackageFile:
    def __init__(self, path: Path) -> None:
        self._text = path.read_bytes()
        self._records: dict[str, Record | None] = {}

    def get(self, key: str) -> Record | None:
        if key not in self._records:
            self._records[key] = self._parse(key)
        return self._records[key]

    def operator_paths(self) -> Iterator[str]:
        opening = f'"{operator_key("")}'.encode()
        for line in self._text.splitlines():
            if line.startswith(opening):
                yield json.loads(line[: line.index(b'":') + 1]).removeprefix(operator_key(""))

    def _parse(self, key: str) -> Record | None:
        opening = f"\n{json.dumps(key)}:".encode()
        start = self._text.find(opening)
        if start < 0:
            return None
        start += len(opening)
        record: Record = json.loads(self._text[start : self._text.index(b"\n", start)].rstrip(b",\r"))
        return record
