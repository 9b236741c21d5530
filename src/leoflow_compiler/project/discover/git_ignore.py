"""What git ignores. Such files are often local settings, so they may hold secrets."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property

from leoflow_compiler.core.cache.states import GIT
from leoflow_compiler.core.paths import RealPaths, folders_up_from, is_within, work_tree_of

_LIST_MATCHING = ("ls-files", "-ztoc", "--ignored", "--exclude-standard", "--directory", ":/")
_UNTRACKED = "? "


class Ignoring:
    """git's answers for the work tree that holds a project, as they are when this is made."""

    def __init__(self, root: str, environment: Mapping[str, str]) -> None:
        self._root, self._environment = root, environment
        self._top = work_tree_of(root)
        self._real_paths = RealPaths()
        # What a pattern matches, tracked or not, and the part of that which is ignored.
        self._matching: set[str] = set()
        self.paths: list[str] = []
        for entry in filter(None, self._ask(*_LIST_MATCHING).split("\0")):
            path = os.path.normpath(os.path.join(self._top or root, entry[len(_UNTRACKED) :]))
            self._matching.add(path)
            if entry.startswith(_UNTRACKED):
                self.paths.append(path)

    def inputs_for(self, inputs: Collection[tuple[str, str]]) -> Iterator[tuple[str, str]]:
        """For the cache: the files that decide whether git ignores what was read or listed."""
        top = self._top
        if top is None:
            # One further up would change the checkout, and so the key.
            yield "stat", os.path.join(self._root, ".git")
            return
        usual = os.path.join(top, ".git", "info", "exclude")
        for file in dict.fromkeys([usual, self._linked_file or usual, self._users_file]):
            yield "git", file
        read = {path for access, path in inputs if access in ("read", "excerpt")}
        listed = {path for access, path in inputs if access == "list"}
        # Through a link, it is the target that git may ignore.
        read |= set(map(self._real_paths.of, read))
        folders: set[str] = set()
        for folder in {*listed, *map(os.path.dirname, read)}:
            folders.update(above for above in folders_up_from(folder) if is_within(above, top))
        yield from (("read", os.path.join(folder, ".gitignore")) for folder in sorted(folders))
        if not self._matching.isdisjoint(read | folders) or not listed.isdisjoint(self._holders):
            # `git add -f` and `git rm --cached` change whether such a file is ignored.
            yield "forced", top

    @cached_property
    def _holders(self) -> set[str]:
        """The folders with a file that a pattern matches."""
        return {os.path.dirname(path) for path in self._matching if not path.endswith("__pycache__")}

    @cached_property
    def _linked_file(self) -> str | None:
        """The repository's own patterns, which for a linked work tree or a submodule lie elsewhere."""
        if self._top is None or os.path.isdir(os.path.join(self._top, ".git")):
            return None
        named = self._ask("rev-parse", "--git-path", "info/exclude").rstrip("\n")
        return os.path.join(self._top, named) if named else None

    @cached_property
    def _users_file(self) -> str:
        """The patterns for all of a user's repositories."""
        home = self._environment.get("HOME", os.sep)
        settings = self._environment.get("XDG_CONFIG_HOME") or os.path.join(home, ".config")
        named = self._ask("config", "--path", "core.excludesFile").rstrip("\n")
        return os.path.join(self._top or self._root, named or os.path.join(settings, "git", "ignore"))

    def _ask(self, *arguments: str) -> str:
        if self._top is None:
            return ""
        try:
            ran = subprocess.run(
                [*GIT, *arguments], cwd=self._top, env=self._environment, capture_output=True
            )
        except FileNotFoundError:
            return ""
        return os.fsdecode(ran.stdout)


def ignored_paths(root: str, environment: Mapping[str, str]) -> tuple[str, ...]:
    """Files and whole folders, in all of the work tree that holds the project."""
    return tuple(Ignoring(root, environment).paths)
