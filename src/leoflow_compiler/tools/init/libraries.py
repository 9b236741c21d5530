"""Chooses `real_imports`: tries each library that a shape needs, and keeps it if it does no harm."""

from __future__ import annotations

import copy
from typing import TYPE_CHECKING

from leoflow_compiler.pipeline.results import Compilation
from leoflow_compiler.tools.init.trials import Trials
from leoflow_shim.symbolic.assumptions import RUN_WELL

if TYPE_CHECKING:
    from leoflow_compiler.tools.init.proposal import Proposal

# By import name. A file that uses one of these gives no DAG without it.
GENERATORS = frozenset({"gusty", "dagfactory", "cosmos"})
_REASON = "The DAGs' shapes need these, so they really run. `leoflow sync` fetches them."


class Libraries:
    def __init__(self, proposal: Proposal, trials: Trials) -> None:
        self._proposal, self._trials = proposal, trials
        self._tried: set[str] = set()
        # They couldn't be fetched, so later trials go without them.
        self._absent: list[str] = []

    def add_generators(self) -> None:
        for name in self._untried(_needed(self._proposal.compilation) & GENERATORS):
            if self._is_there(name):
                self._proposal.extend("real_imports", [name], _REASON)

    def try_needed(self) -> None:
        """All at once, and one by one only if that does harm."""
        needed = self._untried(_needed(self._proposal.compilation) & RUN_WELL)
        names = [name for name in needed if self._is_there(name)]
        if len(names) > 1 and self._keep(names, least_gain=0):
            return
        for name in names:
            self._keep([name], least_gain=0)

    def try_builders(self) -> None:
        """The declared packages that are handed a DAG or a task. One stays only if more files compile."""
        unknown = {"airflow", *self._proposal.settings.get("provided", ())}
        builders: set[str] = set()
        for found in self._proposal.compilation.diagnostics:
            unknown.update(found.names("imports"))
            if found.rule == "opaque-structure":
                builders.update(found.names("package"))
        for name in self._untried(builders - unknown):
            if self._is_there(name):
                self._keep([name], least_gain=1)

    def list_absent(self) -> None:
        self._proposal.extend("real_imports", GENERATORS.intersection(self._absent), _REASON)
        if untried := sorted(set(self._absent) - GENERATORS):
            reason = "Shapes need these, which weren't there to try. List them, and run `leoflow sync`"
            self._proposal.leave_open("real_imports", untried, reason)

    def _untried(self, names: set[str]) -> list[str]:
        untried = sorted(names - self._tried)
        self._tried |= names
        return untried

    def _is_there(self, name: str) -> bool:
        if self._trials.has_libraries(self._settings_with([name])):
            return True
        self._absent.append(name)
        return False

    def _keep(self, names: list[str], least_gain: int) -> bool:
        """Lists them if at least that many more files then compile."""
        settings = self._settings_with(names)
        if not self._trials.has_libraries(settings):
            return False
        compilation = self._trials.compile(settings)
        if _failures(self._proposal.compilation) - _failures(compilation) < least_gain:
            return False
        self._proposal.extend("real_imports", names, _REASON)
        self._proposal.compilation = compilation
        return True

    def _settings_with(self, names: list[str]) -> str:
        draft = copy.copy(self._proposal)
        draft.settings, draft.reasons = dict(draft.settings), dict(draft.reasons)
        draft.extend("real_imports", names, _REASON)
        return draft.text()


def _needed(compilation: Compilation) -> set[str]:
    names: set[str] = set()
    for found in compilation.diagnostics:
        blamed = {name.partition(".")[0] for name in (*found.names("package"), *found.names("import"))}
        names |= GENERATORS & {*blamed, *found.names("imports")}
        if found.severity == "error":
            names |= blamed
    return names


def _failures(compilation: Compilation) -> int:
    return sum(result.failed for result in compilation.files)
