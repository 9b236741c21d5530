"""Finds the changes that one file needs."""

from __future__ import annotations

import ast
import bisect
from collections.abc import Collection, Iterable, Sequence

from leoflow_compiler.core.diagnostics import Diagnostic
from leoflow_compiler.tools.fix import pods, signatures
from leoflow_compiler.tools.fix.bindings import Binding, Bindings
from leoflow_compiler.tools.fix.calls import Call
from leoflow_compiler.tools.fix.changes import Left, Migration
from leoflow_compiler.tools.fix.family import Family
from leoflow_compiler.tools.fix.imports import OldImports
from leoflow_compiler.tools.fix.keywords import old_keywords, refused_keywords
from leoflow_compiler.tools.fix.local_names import LocalNames
from leoflow_compiler.tools.fix.old_defaults import written_defaults
from leoflow_compiler.tools.fix.source import Imported, SourceText
from leoflow_compiler.tools.fix.successors import Successors
from leoflow_compiler.tools.fix.task_code import TaskCode
from leoflow_compiler.tools.fix.trigger_rules import TriggerRules
from leoflow_compiler.tools.fix.uses import extended, suffix, uses_of


class Plan:
    """`exported` are the names that other files take from this one; `findings` come from compiling it."""

    def __init__(
        self,
        source: SourceText,
        bindings: Bindings,
        family: Family,
        successors: Successors,
        exported: Collection[str],
        findings: Sequence[Diagnostic],
        keeps_defaults: bool,
    ) -> None:
        self.source = source
        self._successors = successors
        self._names = LocalNames(source, bindings, successors)
        # The import behind each dotted name, and that name in full.
        self._origins: dict[ast.expr, Binding] = {}
        callees: dict[ast.expr, str] = {}
        for binding in bindings.all:
            for use in () if binding.shared else uses_of(binding, source, successors):
                self._origins[extended(source, use.node)] = binding
                callees[extended(source, use.node)] = use.dotted + suffix(source, use.node)
        self._calls: dict[ast.AST, Call] = {}
        for node in source.tree.all(ast.Call):
            self._calls[node] = Call(source, family, node, callees.get(node.func))
        imports = OldImports(source, bindings, self._names, self._calls, successors, exported)
        # Why an old name stays, by that name.
        self.reasons = imports.reasons
        found: list[Migration | Left] = [*imports.changes, *imports.left]
        airflows = set()
        warned = {(one.line, one.column) for one in findings if one.names("old-argument")}
        for call in self._calls.values():
            found += old_keywords(call, successors, warned)
            found += refused_keywords(call, successors)
            found.append(signatures.named_positions(call, successors))
            found += pods.container_resources(call, successors, self._imported)
            if keeps_defaults:
                found += written_defaults(call, successors, self._imported)
            if call.callee and successors.old_arguments(call.callee):
                airflows.add(call.node)
        found += signatures.renamed_attributes(source, warned)
        found += TriggerRules(source, airflows, exported).found()
        self.left = [one for one in found if isinstance(one, Left)]
        self.changes = [one for one in found if isinstance(one, Migration) and one]
        self._add_uncopied(TaskCode(source, family, exported).changes(findings))

    def _add_uncopied(self, changes: Iterable[Migration]) -> None:
        """A copy of some text would miss an edit inside it."""
        copied = sorted(self.source.span(node) for change in self.changes for node in change.copied)
        for change in changes:
            starts = [splice.start for splice in change.splices]
            starts += [self.source.span(call)[0] for call, _ in change.appended]
            if not any(_is_inside(start, copied) for start in starts):
                self.changes.append(change)

    def _imported(self, change: Migration, call: Call, dotted: str) -> str:
        """Has the change import a name wherever the callee is imported, and gives its name in the file."""
        move = self._successors.of(dotted)
        dotted = move.to if move else dotted
        local = self._names.free(dotted)
        for alias in self._origins[call.node.func].aliases:
            change.needed.append((alias, Imported.of(dotted, local)))
        return local


def _is_inside(offset: int, spans: list[tuple[int, int]]) -> bool:
    index = bisect.bisect_right(spans, offset, key=lambda span: span[0])
    return index > 0 and offset < spans[index - 1][1]
