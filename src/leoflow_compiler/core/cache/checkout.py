"""Takes a checkout's path out of what is cached, so that a checkout elsewhere can use it."""

from __future__ import annotations

import json
import os
import re
from functools import cache
from typing import NamedTuple

from leoflow_compiler.core.paths import folders_up_from, work_tree_of

# JSON that is written as ASCII can't hold this.
_MARK = "\x01"


class Checkout(NamedTuple):
    path: str
    # Its path, or for a copy of a git revision that of the work tree.
    stands_for: str

    @staticmethod
    def holding(root: str, copied_under: str = "") -> Checkout:
        path = work_tree_of(root) or root
        return Checkout(path, path.removeprefix(copied_under))

    def portable(self, text: str) -> str:
        """Marks the strings of a JSON text that are paths in the checkout."""
        start = self._start
        # After a backslash, the quote is inside a string.
        if f"\\{start}" in text:
            return text
        return text.replace(f"{start}/", f'"{_MARK}/').replace(f'{start}"', f'"{_MARK}"')

    def local(self, text: str) -> str:
        return text.replace(_MARK, self._start[1:]) if _MARK in text else text

    def is_spelt_in(self, content: bytes) -> bool:
        """Whether a file holds this path, or that of a folder above it, to which code could add the rest."""
        path = os.fsencode(self.path)
        return path in content or _folders_above(self.stands_for).search(content) is not None

    @property
    def is_copy(self) -> bool:
        return self.path != self.stands_for

    def is_named_in(self, text: str) -> bool:
        return self._start[1:] in text

    @property
    def _start(self) -> str:
        return json.dumps(self.path)[:-1]


@cache
def _folders_above(path: str) -> re.Pattern[bytes]:
    """Matches one of them where no further name follows."""
    folders = [re.escape(os.fsencode(above)) for above in folders_up_from(path) if above != os.sep]
    return re.compile(rb"(?:%b)/?(?![\w./-])" % b"|".join(folders))
