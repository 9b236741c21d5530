"""The formats that can be written, and what each means for the other stages."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING, Protocol

from leoflow_compiler.project.config.model import CONTROL_PLANE_TARGET, DEFAULT_TARGET, Config

if TYPE_CHECKING:
    from leoflow_compiler.loading.outcome import BuiltDag, Evaluation
    from leoflow_compiler.project.context import Context
    from leoflow_compiler.targets.format_1.refusals import Refusals


class Target(Protocol):
    """A format of dag.json. Its methods import their code late, since a cached compile calls none."""

    name: str
    # Its runtime calls a task's function apart from the DAG, so loading records what that takes.
    detaches_tasks: bool
    # To its runtime, a project is the one DAG that leoflow.yaml names.
    has_main_dag: bool
    # Whether an artifact says which file it came from.
    records_source: bool
    # `unsupported-by-target` reports these instead, without advice that wouldn't help.
    superseded_rules: Collection[str]

    def refusals(self, evaluation: Evaluation, context: Context) -> Refusals | None:
        """What a file uses that this target can't hold or run. None if it has no such limits."""

    def emit(self, built: BuiltDag, context: Context) -> str:
        """The artifact's text, for a DAG of which nothing is refused."""


class _Format2:
    name = DEFAULT_TARGET
    detaches_tasks = False
    has_main_dag = False
    records_source = True
    superseded_rules: Collection[str] = ()

    def refusals(self, evaluation: Evaluation, context: Context) -> None:
        return None

    def emit(self, built: BuiltDag, context: Context) -> str:
        from leoflow_compiler.targets import format_2

        return format_2.emit(built, context)


class _Format1:
    name = CONTROL_PLANE_TARGET
    detaches_tasks = True
    has_main_dag = True
    records_source = False
    superseded_rules: Collection[str] = ("unsupported-feature", "airflow2-removed")

    def refusals(self, evaluation: Evaluation, context: Context) -> Refusals:
        from leoflow_compiler.targets.format_1.whole_file import refusals_of

        return refusals_of(evaluation, context)

    def emit(self, built: BuiltDag, context: Context) -> str:
        from leoflow_compiler.targets import format_1

        return format_1.emit(built, context)


TARGETS: dict[str, Target] = {DEFAULT_TARGET: _Format2(), CONTROL_PLANE_TARGET: _Format1()}


def target_of(config: Config) -> Target:
    return TARGETS[config.target]


def emit(built: BuiltDag, context: Context) -> str:
    text = target_of(context.config).emit(built, context)
    # Raises for text that is not UTF-8, while the file to blame is known.
    text.encode()
    return text
