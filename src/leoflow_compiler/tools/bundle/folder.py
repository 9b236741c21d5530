"""Puts a bundle's files on disk, in place of an earlier bundle and of nothing else."""

from __future__ import annotations

import json
import os
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from leoflow_compiler.core.diagnostics import UsageError
from leoflow_compiler.core.paths import BUNDLE_LIST, shown


class File(NamedTuple):
    data: bytes
    is_executable: bool = False


def write_folder(folder: str, files: Mapping[str, File]) -> None:
    """`files` are by their paths in the folder. It is replaced only once all of them are written."""
    refuse_foreign(folder)
    listed = json.dumps({"files": sorted(files)}, indent=2) + "\n"
    try:
        os.makedirs(folder, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".leoflow-", dir=os.path.dirname(folder)) as scratch:
            draft, old = Path(scratch, "new"), Path(scratch, "old")
            for name, file in {**files, BUNDLE_LIST: File(listed.encode())}.items():
                path = draft / name
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(file.data)
                path.chmod(0o755 if file.is_executable else 0o644)
            shutil.copymode(folder, draft)
            os.rename(folder, old)
            os.rename(draft, folder)
    except OSError as error:
        raise UsageError(f"{shown(folder)} can't be written: {error.strerror}") from None


def refuse_foreign(folder: str) -> None:
    if not os.path.exists(folder) or (os.path.isdir(folder) and not os.listdir(folder)):
        return
    advice = "choose a new or empty folder with -o"
    try:
        ours = {*json.loads(Path(folder, BUNDLE_LIST).read_bytes())["files"], BUNDLE_LIST}
    except (OSError, ValueError, KeyError, TypeError):
        raise UsageError(
            f"{shown(folder)} isn't a leoflow bundle, so it won't be replaced; {advice}"
        ) from None
    for path in sorted(Path(folder).rglob("*")):
        name = path.relative_to(folder)
        if not path.is_dir() and name.as_posix() not in ours and "__pycache__" not in name.parts:
            raise UsageError(
                f"{shown(folder)} won't be replaced, since leoflow didn't write {name} in it; "
                f"move that away, or {advice}"
            )
