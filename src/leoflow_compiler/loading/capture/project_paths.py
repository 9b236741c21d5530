"""Keeps the checkout's absolute path out of an artifact."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import PurePath

from leoflow_artifact.values import Json


class ProjectPaths:
    def __init__(self, root: str, folders: Iterable[str], climbs: bool, written: Callable[[], str]) -> None:
        """`climbs`: the source uses `__file__`, so it can reach folders above the project.

        `written` gives all the text that was read. A path that stands there is the author's, and stays.
        """
        self.root = root
        self._written = written
        self.installed: list[str] = []
        anchors = {root, *(folder for folder in folders if not PurePath(folder).is_relative_to(root))}
        if climbs:
            anchors |= {str(above) for anchor in anchors for above in PurePath(anchor).parents}
        self._anchors = sorted(anchors - {os.sep}, key=len, reverse=True)

    def relative(self, path: str) -> str:
        return os.path.relpath(path, self.root)

    def encode(self, text: str) -> Json:
        if self._without_installation(text) != text:
            return {"$runtime": self.in_expression(repr(text))}
        parts = self._split(text)
        if len(parts) == 1:
            return text
        if len(parts) == 3 and not parts[0] and re.fullmatch(r"(/\S+)?", parts[2]):
            return {"$path": (self.relative(parts[1]) + parts[2]).removeprefix("./")}
        pieces = [{"$path": self.relative(part)} if at % 2 else part for at, part in enumerate(parts) if part]
        return {"$concat": pieces}

    def _without_installation(self, text: str) -> str:
        """A package of `real_imports` lies elsewhere wherever the tasks run."""
        for folder in self.installed:
            text = text.replace(folder + os.sep, "<site-packages>/")
        return text

    def in_expression(self, text: str) -> str:
        parts = self._split(self._without_installation(text))
        parts[1::2] = [f"<project>/{self.relative(part)}".removesuffix("/.") for part in parts[1::2]]
        return "".join(parts)

    def _split(self, text: str) -> list[str]:
        """Text and anchors in turn."""
        if "/" not in text or not any(anchor in text for anchor in self._anchors):
            return [text]
        anchors = [
            anchor for anchor in self._anchors if anchor in text and not self._is_authors(anchor, text)
        ]
        if not anchors:
            return [text]
        return re.split(rf"(?<![\w.-])({'|'.join(map(re.escape, anchors))})(?![\w.-])", text)

    def _is_authors(self, anchor: str, text: str) -> bool:
        if anchor not in self._text_read:
            return False
        # The project's own path may be both written somewhere and computed here.
        following = re.search(rf"{re.escape(anchor)}(/[\w.-]*)?", text)
        return anchor != self.root or (following is not None and following[0] in self._text_read)

    @cached_property
    def _text_read(self) -> str:
        return self._written()
