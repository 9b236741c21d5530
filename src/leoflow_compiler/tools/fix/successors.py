"""What to write in place of a dotted name, from the Airflow 2 table and the catalog."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from leoflow_artifact.airflow import airflow2
from leoflow_artifact.airflow.airflow2 import differences, table
from leoflow_artifact.airflow.airflow2.table import Move
from leoflow_artifact.airflow.argument_groups import (
    PLACEMENT,
)
from leoflow_compiler.catalog import Catalog
from leoflow_shim.api.base_arguments import BASE_DEFAULTS, SENSOR_DEFAULTS
from leoflow_shim.core.facts import Symbol

_SDK = "airflow.sdk"
_COMMON_ARGUMENTS = {*BASE_DEFAULTS, *SENSOR_DEFAULTS, *table.IGNORED_ARGUMENTS, *PLACEMENT}


class Successors:
    """Looks up the Airflow 3 replacement of a module, name or argument."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def concerns(self, dotted: str) -> bool:
        """Whether it is Airflow's or a provider's, under an old name or a new one."""
        if dotted.partition(".")[0] == "airflow" or self.is_known(dotted) or self.is_module(dotted):
            return True
        return self.of(dotted) is not None

    def is_module(self, dotted: str) -> bool:
        symbol = self._catalog.resolve(dotted)
        if symbol is None:
            return dotted in airflow2.old_modules()
        return symbol.kind == "module" and not self._namesake(dotted, symbol)

    def is_old_module(self, dotted: str) -> bool:
        symbol = self._catalog.resolve(dotted)
        return self.is_module(dotted) and (symbol is None or symbol.successor is not None)

    def of_module(self, dotted: str) -> str | None:
        symbol = self._catalog.resolve(dotted)
        new = symbol.successor if symbol else table.MODULES.get(dotted)
        return new and (self.of_module(new) or new)

    def of(self, dotted: str) -> Move | None:
        """For a class, function or constant. None if the name is fine, or leads nowhere."""
        if symbol := self._catalog.resolve(dotted):
            successor = self._namesake(dotted, symbol) or symbol.successor
            move = Move(successor) if successor and successor != dotted else None
        else:
            move = Move(dotted) if dotted in table.FUNCTIONS else airflow2.move_of(dotted)
        if move is None or move.to in table.FUNCTIONS:
            return move
        if (found := self._catalog.resolve(move.to)) is None:
            return None
        public = f"{_SDK}.{move.to.rpartition('.')[2]}"
        if (exported := self._catalog.resolve(public)) and exported.path == found.path:
            return move._replace(to=public)
        return move._replace(to=found.successor or move.to)

    def old_arguments(self, callee: str) -> Mapping[str, str | None]:
        """The renames that apply to a call of this name."""
        symbol = self._definition(callee.removesuffix(".partial"))
        if symbol is None:
            decorator = self._definition(callee.rpartition(".")[0])
            return table.OPERATOR_ARGUMENTS if self._is(decorator, "task") else {}
        if self._is(symbol, "DAG") or self._is(symbol, "dag"):
            return table.DAG_ARGUMENTS
        if self._is(symbol, "task"):
            return table.OPERATOR_ARGUMENTS
        if symbol.kind == "operator" and (facts := self._catalog.operator(symbol.path)):
            renames = airflow2.renames_for([facts.path, *facts.bases])
            return {old: new for old, new in renames.items() if old not in facts.parameters}
        return {}

    def old_positions(self, callee: str) -> tuple[str, ...]:
        """What an Airflow 2 name takes by position, after its first argument."""
        if self.of(callee) is None and callee.startswith(_SDK):
            return ()
        symbol = self._definition(callee)
        if self._is(symbol, "DAG") or self._is(symbol, "dag"):
            return differences.POSITIONS["DAG"]
        if self._is(symbol, "TaskGroup"):
            return differences.POSITIONS["TaskGroup"]
        if callee.endswith(".Dataset") and symbol:
            return differences.POSITIONS["Asset"]
        return ()

    def is_dag(self, callee: str) -> bool:
        symbol = self._definition(callee)
        return self._is(symbol, "DAG") or self._is(symbol, "dag")

    def takes(self, callee: str, argument: str) -> bool:
        """Whether this is an operator with such an argument."""
        symbol = self._definition(callee.removesuffix(".partial"))
        facts = self._catalog.operator(symbol.path) if symbol and symbol.kind == "operator" else None
        return facts is not None and argument in facts.parameters

    def is_known(self, callee: str) -> bool:
        return self._definition(callee.removesuffix(".partial")) is not None

    def is_operator(self, dotted: str) -> bool:
        symbol = self._definition(dotted)
        return symbol is not None and symbol.kind == "operator"

    def refused_arguments(self, callee: str, given: Iterable[str]) -> list[str]:
        """Those that an old operator's successor doesn't take, under any name."""
        move = self.of(callee.removesuffix(".partial"))
        symbol = self._catalog.resolve(move.to) if move else None
        facts = self._catalog.operator(symbol.path) if symbol and symbol.kind == "operator" else None
        if move is None or facts is None or facts.open_ended:
            return []
        taken = {*facts.parameters, *_COMMON_ARGUMENTS, *self.old_arguments(callee), *move.renamed}
        for names in move.gathered.values():
            taken.update(names)
        return [name for name in given if name not in taken]

    def _definition(self, dotted: str) -> Symbol | None:
        move = self.of(dotted)
        return self._catalog.resolve(move.to if move else dotted)

    def _is(self, symbol: Symbol | None, name: str) -> bool:
        wanted = self._catalog.resolve(f"{_SDK}.{name}")
        return symbol is not None and wanted is not None and symbol.path == wanted.path

    def _namesake(self, dotted: str, symbol: Symbol) -> str | None:
        """Airflow forwards a few classes, such as `Context`, to the module that holds them."""
        name = dotted.rpartition(".")[2]
        inside = f"{symbol.path}.{name}"
        forwarded = symbol.kind == "module" and symbol.successor and name[:1].isupper()
        return inside if forwarded and self._catalog.resolve(inside) else None
