"""Chooses the names under which a file imports what its rewrite needs."""

from __future__ import annotations

from leoflow_artifact.airflow.airflow2.table import Move
from leoflow_compiler.tools.fix.bindings import Bindings
from leoflow_compiler.tools.fix.source import SourceText
from leoflow_compiler.tools.fix.successors import Successors


class LocalNames:
    def __init__(self, source: SourceText, bindings: Bindings, successors: Successors) -> None:
        self._source = source
        self._bindings = bindings
        self._successors = successors
        # What each new name was given to.
        self._claimed: dict[str, str] = {}

    def claim(self, name: str, dotted: str) -> bool:
        """Take a name, unless it means anything else anywhere in the file."""
        if name in self._claimed:
            return self._claimed[name] == dotted
        for meaning in self._source.meanings(name):
            move = self._successors.of(meaning) if meaning else None
            if meaning != dotted and move != Move(dotted):
                return False
        return not self._bindings.is_unbound(name) and self._claimed.setdefault(name, dotted) == dotted

    def free(self, dotted: str) -> str:
        name = dotted.rpartition(".")[2]
        while not self.claim(name, dotted):
            name += "_"
        return name
