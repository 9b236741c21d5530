"""What git ignores. Such files are often local settings, so they may hold secrets."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Iterable, Iterator, Mapping

from leoflow_compiler.core.paths import folders_up_from, is_within, work_tree_of

# Whoever owns the checkout, git must answer, and must start no program that its settings name.
_GIT = ("git", "-c", "safe.directory=*", "-c", "core.fsmonitor=false")
_LIST_IGNORED = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory", ":/")


def ignored_paths(root: str, environment: Mapping[str, str]) -> tuple[str, ...]:
    """Files and whole folders, in all of the work tree that holds the project."""
    top = work_tree_of(root)
    if top is None:
        return ()
    try:
        listed = subprocess.run([*_GIT, *_LIST_IGNORED], cwd=top, env=environment, capture_output=True).stdout
    except FileNotFoundError:
        return ()
    return tuple(
        os.path.normpath(os.path.join(top, os.fsdecode(name))) for name in listed.split(b"\0") if name
    )


def inputs_for(inputs: Iterable[tuple[str, str]], root: str) -> Iterator[tuple[str, str]]:
    """For the cache: the files that decide whether git ignores those that were read."""
    top = work_tree_of(root)
    if top is None:
        # One further up would change the checkout, and so the key.
        yield "stat", os.path.join(root, ".git")
        return
    yield "read", os.path.join(top, ".git", "info", "exclude")
    read = {os.path.dirname(path) for access, path in inputs if access == "read"}
    folders = {above for folder in read for above in folders_up_from(folder) if is_within(above, top)}
    yield from (("read", os.path.join(folder, ".gitignore")) for folder in sorted(folders))
