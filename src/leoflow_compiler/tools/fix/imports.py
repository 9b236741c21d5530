"""Replaces a file's old imports, together with the uses of their names."""

from __future__ import annotations

import ast
import bisect
from collections.abc import Collection, Mapping

from leoflow_artifact.airflow.airflow2 import table
from leoflow_artifact.airflow.airflow2.table import Move
from leoflow_compiler.tools.fix import arguments, layout
from leoflow_compiler.tools.fix.bindings import Binding, Bindings
from leoflow_compiler.tools.fix.calls import Call
from leoflow_compiler.tools.fix.changes import Left, Manual, Migration, Splice
from leoflow_compiler.tools.fix.exports import ANY_NAME
from leoflow_compiler.tools.fix.fallbacks import is_fallback
from leoflow_compiler.tools.fix.local_names import LocalNames
from leoflow_compiler.tools.fix.source import Imported, SourceText, module_of
from leoflow_compiler.tools.fix.successors import Successors
from leoflow_compiler.tools.fix.uses import Use, extended, suffix, uses_of


class OldImports:
    """`exported` are the names that other files take from this one."""

    def __init__(
        self,
        source: SourceText,
        bindings: Bindings,
        names: LocalNames,
        calls: Mapping[ast.AST, Call],
        successors: Successors,
        exported: Collection[str],
    ) -> None:
        self.source = source
        self._bindings = bindings
        self._names = names
        self._calls = calls
        self._successors = successors
        self._exported = exported
        # Why an old name stays, by that name.
        self.reasons: dict[str, str] = {}
        self.left: list[Left] = []
        self.changes = [*self._for_bindings(), *map(self._for_star, source.stars)]

    def _for_binding(self, binding: Binding) -> Migration:
        is_module = self._successors.is_module(binding.meaning)
        move = None if is_module else self._successors.of(binding.meaning)
        try:
            if (move or is_module) and any(is_fallback(self.source, one) for one in binding.aliases):
                raise Manual("it is one of several imports that the file chooses between")
            if (move or is_module) and binding.shared:
                raise Manual(f"something else is also called `{binding.local}`")
            if is_module:
                return self._for_module(binding)
            return self._for_name(binding, move) if move else Migration()
        except Manual as reason:
            self._leave(binding, str(reason))
            return Migration()

    def _for_bindings(self) -> list[Migration]:
        """A copy of some text would miss an edit inside it, so both of those changes are left."""
        changes = [self._for_binding(binding) for binding in self._bindings.all]
        edits = [(splice.start, change) for change in changes for splice in change.splices]
        edits.sort(key=lambda edit: edit[0])
        starts = [start for start, _ in edits]
        nested = set()
        for outer in changes:
            for start, end in map(self.source.span, outer.copied):
                for _, inner in edits[bisect.bisect_left(starts, start) : bisect.bisect_left(starts, end)]:
                    nested |= {outer, inner}
        for binding, change in zip(self._bindings.all, changes, strict=True):
            if change in nested:
                self._leave(binding, "one old name stands in the arguments of another")
        return [change for change in changes if change not in nested]

    def _leave(self, binding: Binding, reason: str) -> None:
        names = (binding.meaning, *(use.dotted for use in self._uses(binding)))
        self.reasons |= dict.fromkeys(names, reason)
        old = [use.dotted for use in self._uses(binding) if use.move]
        if self._successors.of(binding.meaning) or self._successors.is_old_module(binding.meaning):
            old.append(binding.meaning)
        for name in dict.fromkeys(old):
            self.left.append(Left(binding.aliases[0], name, f"`{name}` is an Airflow 2 name", reason))

    def _for_name(self, binding: Binding, move: Move) -> Migration:
        change, uses = Migration(), self._uses(binding)
        if binding.local in self._exported and (move.to in table.FUNCTIONS or _alters_arguments(move)):
            raise Manual("another file imports it from this one")
        if move.to in table.FUNCTIONS:
            needed = [one for use in uses for one in self._inline(change, use)]
        else:
            name = move.to.rpartition(".")[2]
            local = name if self._may_rename(binding) and self._names.claim(name, move.to) else binding.local
            needed = [Imported.of(move.to, local)]
            for use in uses:
                self._respell(change, use, local)
        change.imports = dict.fromkeys(binding.aliases, needed)
        return change

    def _for_module(self, binding: Binding) -> Migration:
        uses = self._uses(binding)
        old = []
        for alias in binding.aliases:
            if self._successors.is_old_module(self.source.imports[alias].path):
                old.append(alias)
        if not old and not any(use.move for use in uses):
            return Migration()
        home = self._single_new_module(binding, uses)
        if home and self._suits_as_module(home, uses):
            return self._with_module(binding, uses, home)
        return self._with_own_names(binding, uses, old)

    def _single_new_module(self, binding: Binding, uses: list[Use]) -> str | None:
        """Where an old module went, if everything that is used from it went to one place."""
        if not self._successors.is_old_module(binding.meaning):
            return None
        if not uses:
            return self._successors.of_module(binding.meaning)
        homes = set()
        for use in uses:
            if not use.move:
                return None
            homes.add(use.move.to.rpartition(".")[0])
        if len(homes) == 1:
            return homes.pop()
        return None

    def _with_own_names(self, binding: Binding, uses: list[Use], old: list[ast.alias]) -> Migration:
        """Imports each moved name by itself, and keeps the module only if something still needs it."""
        change = Migration()
        needed: list[Imported] = []
        staying = []
        for use in uses:
            if use.move:
                needed += self._by_own_name(change, use)
            else:
                staying.append(use.dotted)
        is_wanted = bool(staying) or binding.quoted or binding.local in self._exported
        for alias in binding.aliases:
            one = self.source.imports[alias]
            still_used = any(f"{dotted}.".startswith(f"{one.path}.") for dotted in staying)
            if not is_wanted:
                kept = []
            elif alias in old and one.path != one.meaning and not still_used:
                # `import a.b.c` also gives `a`, which other uses may count on.
                kept = [Imported(None, one.local)]
            else:
                kept = [one]
            if (wanted := [*kept, *needed]) != [one]:
                change.imports[alias] = wanted
        return change

    def _suits_as_module(self, home: str, uses: list[Use]) -> bool:
        """Names of `airflow.sdk` read better on their own."""
        return home != "airflow.sdk" and not any(use.move and use.move.to in table.FUNCTIONS for use in uses)

    def _with_module(self, binding: Binding, uses: list[Use], home: str) -> Migration:
        """The new module takes the old one's place."""
        if binding.local in self._exported:
            raise Manual("another file imports it from this one")
        name = home.rpartition(".")[2]
        local = name if self._may_rename(binding) and self._names.claim(name, home) else binding.local
        change = Migration(imports={alias: [Imported.of(home, local)] for alias in binding.aliases})
        for use in uses:
            assert use.move
            self._respell(change, use, f"{local}.{use.move.to.rpartition('.')[2]}")
        return change

    def _by_own_name(self, change: Migration, use: Use) -> list[Imported]:
        assert use.move
        if use.move.to in table.FUNCTIONS:
            return self._inline(change, use)
        local = self._names.free(use.move.to)
        self._respell(change, use, local)
        return [Imported.of(use.move.to, local)]

    def _for_star(self, star: ast.alias) -> Migration:
        """The names that the file takes are spelt out, as the new module holds others."""
        statement = self.source.statement_of(star)
        module = module_of(statement) or ""
        if not self._successors.is_old_module(module) or is_fallback(self.source, star):
            return Migration()
        if ANY_NAME in self._exported:
            reason = "it is imported with `*`, and code looks names up as it runs"
            self.reasons[module] = reason
            self.left.append(Left(statement, module, f"`{module}` is an Airflow 2 name", reason))
            return Migration()
        names = sorted({*self._bindings.unbound(), *self._exported})
        moves = {name: move for name in names if (move := self._successors.of(f"{module}.{name}"))}
        if any(move.to in table.FUNCTIONS or _alters_arguments(move) for move in moves.values()):
            self.reasons |= {f"{module}.{name}": "it is imported with `*`" for name in moves}
            return Migration()
        imports = [Imported.of(move.to, name) for name, move in moves.items()]
        return Migration([layout.replace_statement(self.source, statement, imports)])

    def _respell(self, change: Migration, use: Use, text: str) -> None:
        if self.source.code(use.node) != text:
            change.splices.append(Splice(*self.source.span(use.node), text))
        if use.move is None or not _alters_arguments(use.move):
            return
        call = self._call_of(
            extended(self.source, use.node) if suffix(self.source, use.node) == ".partial" else use.node
        )
        if call:
            if refused := self._successors.refused_arguments(use.dotted, call.keywords):
                raise Manual(f"its successor has no argument `{refused[0]}`")
            is_operator = self._successors.is_operator(use.dotted)
            arguments.move_arguments(call, change, use.move, is_operator=is_operator)
        elif not self.source.tree.is_in_annotation(use.node):
            raise Manual("its successor takes other arguments, and it is subclassed or passed around here")

    def _inline(self, change: Migration, use: Use) -> list[Imported]:
        """A function with no successor gives way to what it did."""
        assert use.move
        parent = self.source.parents[use.node]
        if use.move.to == table.APPLY_DEFAULTS and use.node in getattr(parent, "decorator_list", ()):
            change.splices.append(layout.erase(self.source, *self.source.decorator_span(use.node)))
            return []
        if use.move.to == table.DAYS_AGO and (call := self._call_of(use.node)):
            local = self._names.free("pendulum")
            change.splices.append(Splice(*self.source.span(call.node), arguments.days_ago(call, local)))
            change.copied += self.source.arguments(call.node)
            return [Imported.of("pendulum", local)]
        raise Manual("it is passed around as a value")

    def _call_of(self, node: ast.AST) -> Call | None:
        parent = self.source.parents[node]
        return self._calls[parent] if isinstance(parent, ast.Call) and parent.func is node else None

    def _may_rename(self, binding: Binding) -> bool:
        chosen = any(alias.asname for alias in binding.aliases)
        return not (chosen or binding.quoted or binding.local in self._exported)

    def _uses(self, binding: Binding) -> list[Use]:
        return uses_of(binding, self.source, self._successors)


def _alters_arguments(move: Move) -> bool:
    return bool(move.renamed or move.added or move.gathered)
