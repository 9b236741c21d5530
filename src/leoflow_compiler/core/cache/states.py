"""What a compilation could have learnt about a path."""

from __future__ import annotations

import hashlib
import os
import stat

from leoflow_compiler.core.cache.checkout import Checkout

# Whoever owns the checkout, git must answer, and must start no program that its settings name.
GIT = ("git", "-c", "safe.directory=*", "-c", "core.fsmonitor=false")
_OF_A_HOOK = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")


def digest(data: bytes) -> str:
    return hashlib.blake2b(data, digest_size=16).hexdigest()


def state_of(access: str, path: str, checkout: Checkout | None = None) -> str:
    """By content, since a file's time says too little and too much.

    A file that spells out the path of its `checkout` means something else in another.
    """
    try:
        if access == "resolve":
            return os.path.realpath(path)
        if access == "forced":
            return digest(_tracked_though_ignored(path))
        if access == "list":
            with os.scandir(path) as entries:
                return digest(ascii(sorted((one.name, _kind(one)) for one in entries)).encode())
        link, status = "", os.lstat(path)
        if stat.S_ISLNK(status.st_mode):
            link, status = f"{os.path.realpath(path)} {os.readlink(path)}", os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            return f"{link} {status.st_mode}"
        if access == "stat":
            return f"{link} {status.st_mode} {status.st_size}"
        with open(path, "rb", buffering=0) as file:
            content = hashlib.blake2b(digest_size=16)
            while block := file.read(min(status.st_size + 1, 2**20)):
                content.update(block)
                if checkout and checkout.is_spelt_in(block):
                    content.update(os.fsencode(checkout.stands_for))
        return f"{link} {content.hexdigest()}"
    except (OSError, ValueError) as error:
        return f"error {getattr(error, 'errno', '')} {os.path.lexists(path)}"


def _tracked_though_ignored(work_tree: str) -> bytes:
    import subprocess

    command = [*GIT, "ls-files", "-z", "--cached", "--ignored", "--exclude-standard"]
    # A hook's variables may name another index than the one that a worker's git reads.
    environment = {name: value for name, value in os.environ.items() if name not in _OF_A_HOOK}
    return subprocess.run(command, cwd=work_tree, env=environment, capture_output=True).stdout


def _kind(entry: os.DirEntry[str]) -> tuple[bool, bool]:
    return entry.is_symlink(), os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()


def last_change(access: str, path: str) -> int:
    """In nanoseconds. What isn't there changed when its folder did."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        parent = os.path.dirname(path)
        return last_change("list", parent) if parent != path else 0
    # A folder changes whenever anything is written into it, which doesn't alter that it exists.
    return 0 if access != "list" and stat.S_ISDIR(status.st_mode) else status.st_ctime_ns
