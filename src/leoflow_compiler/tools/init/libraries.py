"""Chooses `real_imports`: tries each library that a shape needs, and keeps it if it does no harm."""

from __future__ import annotations

import copy
from typing import TYPE_CHECKING

from leoflow_compiler.core.diagnostics import UsageError
from leoflow_compiler.pipeline.results import Compilation
from leoflow_compiler.tools.init.trials import Trials
from leoflow_compiler.tools.sync.steps import Sync

if TYPE_CHECKING:
    from leoflow_compiler.tools.init.proposal import Proposal

# By import name. A file that uses one of these gives no DAG without it.
GENERATORS = frozenset({"gusty", "dagfactory", "cosmos"})
# These compute and do nothing else, and what they read of the world is known to stay a run-time value.
RUN_WELL = frozenset({"numpy", "pandas", "pydantic", "typing_extensions"})
_REASON = "The DAGs' shapes need these, so they really run. `leoflow sync` fetches them."


class Libraries:
    def __init__(self, proposal: Proposal, trials: Trials) -> None:
        self._proposal, self._trials = proposal, trials
        self._tried: set[str] = set()
        # They couldn't be fetched, so later trials go without them.
        self._absent: list[str] = []

    def try_needed(self, candidates: frozenset[str]) -> None:
        for name in sorted((_needed(self._proposal.compilation) & candidates) - self._tried):
            self._tried.add(name)
            compilation = self._compile_with(name)
            if compilation is None:
                self._absent.append(name)
            elif name in GENERATORS or _failures(compilation) <= _failures(self._proposal.compilation):
                self._proposal.extend("real_imports", [name], _REASON)
                self._proposal.compilation = compilation

    def try_builders(self) -> None:
        """The declared packages that are handed a DAG or a task. One stays only if more files compile."""
        unknown = {"airflow", *self._proposal.settings.get("provided", ())}
        builders: set[str] = set()
        for found in self._proposal.compilation.diagnostics:
            unknown.update(found.names("imports"))
            if found.rule == "opaque-structure":
                builders.update(found.names("package"))
        for name in sorted(builders - unknown - self._tried):
            self._tried.add(name)
            compilation = self._compile_with(name)
            if compilation is None:
                self._absent.append(name)
            elif _failures(compilation) < _failures(self._proposal.compilation):
                self._proposal.extend("real_imports", [name], _REASON)
                self._proposal.compilation = compilation

    def list_absent(self) -> None:
        self._proposal.extend("real_imports", GENERATORS.intersection(self._absent), _REASON)
        if untried := sorted(set(self._absent) - GENERATORS):
            reason = "Shapes need these, which weren't there to try. List them, and run `leoflow sync`"
            self._proposal.leave_open("real_imports", untried, reason)

    def _compile_with(self, name: str) -> Compilation | None:
        draft = copy.copy(self._proposal)
        draft.settings, draft.reasons = dict(draft.settings), dict(draft.reasons)
        draft.extend("real_imports", [name], _REASON)
        if not self._trials.fetch(draft.text(), Sync.libraries):
            return None
        try:
            return self._trials.compile(draft.text())
        except UsageError:
            # It isn't installed, and nothing was to be fetched.
            return None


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
