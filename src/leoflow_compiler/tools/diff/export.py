"""Writes a git revision's files into a scratch folder. The repository is only read."""

from __future__ import annotations

import contextlib
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from leoflow_compiler.core.diagnostics import UsageError
from leoflow_compiler.core.paths import is_within

# A hook's values for these hold only in the folder that it started in.
_PLACES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX")
_LINK, _SUBMODULE, _EXECUTABLE = b"120000", b"160000", b"100755"


class _Entry(NamedTuple):
    mode: bytes
    blob: bytes
    # Where the work tree would have it.
    path: str


def export(top: str, tree: str, base: str) -> None:
    """Blob by blob, since `git archive` would obey `export-ignore` and `export-subst`."""
    links = {}
    pending = [(top, tree)]
    while pending:
        folder, tree = pending.pop()
        _mark_as_work_tree(folder, base)
        entries = list(_entries(folder, tree))
        for parent in {os.path.dirname(entry.path) for entry in entries}:
            os.makedirs(base + parent, exist_ok=True)
        files = [entry for entry in entries if entry.mode != _SUBMODULE]
        for entry, content in _contents(folder, files):
            if entry.mode == _LINK:
                links[entry.path] = os.fsdecode(content)
            else:
                _write(base + entry.path, content, 0o777 if entry.mode == _EXECUTABLE else 0o666)
        for entry in entries:
            if entry.mode == _SUBMODULE:
                os.makedirs(base + entry.path, exist_ok=True)
                if os.path.exists(os.path.join(entry.path, ".git")):
                    pending.append((entry.path, entry.blob.decode()))
    # Last, so that no file is written through one.
    for path, written in links.items():
        os.symlink(_target_of(path, written, top, base), base + path)


def _target_of(link: str, written: str, top: str, base: str) -> str:
    """One within the repository leads to the copy. If it can, it stays as in the work tree, for the cache."""
    target = os.path.normpath(os.path.join(os.path.dirname(link), written))
    if not is_within(target, top):
        return target
    return base + target if os.path.isabs(written) else os.path.relpath(target, os.path.dirname(link))


def _mark_as_work_tree(folder: str, base: str) -> None:
    """For a project with no leoflow.yaml. With the same `exclude`, the work tree's cached results hold."""
    excluded = os.path.join(folder, ".git", "info", "exclude")
    os.makedirs(base + os.path.dirname(excluded), exist_ok=True)
    with contextlib.suppress(OSError):
        shutil.copyfile(excluded, base + excluded)


def _entries(folder: str, tree: str) -> Iterator[_Entry]:
    listing = git(folder, "ls-tree", "-r", "-z", "--full-tree", tree)
    if listing.returncode:
        raise UsageError(f"git can't list {tree} in {folder}: {os.fsdecode(listing.stderr).strip()}")
    for line in filter(None, listing.stdout.split(b"\0")):
        details, _, name = line.partition(b"\t")
        mode, _, blob = details.split()
        path = os.path.normpath(os.path.join(folder, os.fsdecode(name)))
        if not is_within(path, folder):
            raise UsageError(f"the revision holds {os.fsdecode(name)}, which git can't check out")
        yield _Entry(mode, blob, path)


def _contents(folder: str, entries: Sequence[_Entry]) -> Iterator[tuple[_Entry, bytes]]:
    """git gets all names at once, so that it unpacks while the caller writes."""
    with tempfile.TemporaryFile() as names:
        names.writelines(entry.blob + b"\n" for entry in entries)
        names.seek(0)
        command = ["git", "cat-file", "--batch", "--buffer"]
        with subprocess.Popen(
            command, cwd=folder, env=_environment(), stdin=names, stdout=subprocess.PIPE
        ) as reader:
            assert reader.stdout
            for entry in entries:
                header = reader.stdout.readline().split()
                if header[1:2] != [b"blob"]:
                    raise UsageError(f"git can't read the earlier {entry.path}")
                yield entry, reader.stdout.read(int(header[2]) + 1)[:-1]


def _write(path: str, content: bytes, permissions: int) -> None:
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, permissions), "wb") as file:
        file.write(content)


def _environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _PLACES}


def git(folder: str, *arguments: str) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(
        ["git", *arguments], cwd=folder, env=_environment(), capture_output=True, check=False
    )
