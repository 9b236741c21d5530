"""Which of a project's files travel in its bundle."""

from __future__ import annotations

import ast
import os
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from leoflow_compiler.core.paths import is_within
from leoflow_compiler.project.config.model import CONFIG_NAME
from leoflow_compiler.project.discover.walk import may_hold_dags

_NEVER = ("__pycache__", ".airflowignore", ".gitignore", ".DS_Store", ".git", CONFIG_NAME)
_WORD = re.compile(r"[\w.@+-]+")


class ProjectFiles:
    """Gathers whole folders, and whatever at the top of the project their Python code names."""

    def __init__(self, root: str, outputs: Iterable[str], why_private: Callable[[str], str | None]) -> None:
        self._root, self._outputs, self._why_private = root, list(outputs), why_private
        self.taken: set[str] = set()
        # By path: why it stays out.
        self.private: dict[str, str] = {}
        # The words in the string literals and imports of the Python files taken.
        self.words: set[str] = set()
        self._seen: set[str] = set()

    def take(self, path: str, *, named: bool = False) -> None:
        """A file, or a folder with all in it. What the user `named` is taken even if it is private."""
        if is_within(self._root, path) or (path in self._seen and not named):
            return
        self._seen.add(path)
        if os.path.basename(path) in _NEVER or any(is_within(path, folder) for folder in self._outputs):
            return
        if not named and (why := self._why_private(path)):
            self.private[path] = why
        elif os.path.isfile(path):
            self.private.pop(path, None)
            self.taken.add(path)
            if path.endswith(".py"):
                self.words.update(_words_in(path))
        elif os.path.isdir(path) and (named or may_hold_dags(path)) and not _leads_back(path):
            # Naming a folder that isn't private doesn't bring the private files in it.
            is_released = named and self._why_private(path) is not None
            self.private.pop(path, None)
            for name in sorted(os.listdir(path)):
                self.take(os.path.join(path, name), named=is_released)

    def take_with_its_folder(self, path: str) -> None:
        """Code and templates use their neighbours in ways that can't all be traced."""
        if is_within(path, self._root) and path != self._root:
            self.take(os.path.join(self._root, os.path.relpath(path, self._root).split(os.sep)[0]))
        if not any(is_within(path, other) for other in self.private):
            self.take(path)

    def take_what_code_names(self) -> None:
        count = -1
        while count != len(self.taken):
            count = len(self.taken)
            for name in sorted(os.listdir(self._root)):
                if self.is_named(name):
                    self.take(os.path.join(self._root, name))

    def is_named(self, name: str) -> bool:
        is_loaded = name == ".env" and "dotenv" in self.words
        return is_loaded or name in self.words or name.removesuffix(".py") in self.words


def _leads_back(folder: str) -> bool:
    above = [os.path.realpath(parent) for parent in Path(folder).parents]
    return os.path.realpath(folder) in above


def _words_in(path: str) -> Iterator[str]:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(Path(path).read_bytes())
    except (SyntaxError, ValueError, RecursionError):
        return
    docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in docstrings:
            for word in _WORD.findall(node.value):
                # The first part too, as of a module that is imported by its name.
                yield from (word, word.partition(".")[0])
        elif isinstance(node, ast.alias):
            yield node.name.partition(".")[0]
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module.partition(".")[0]
