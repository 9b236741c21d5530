"""Where code that runs in a task goes to Airflow's metadata database."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from leoflow_artifact.airflow import task_api
from leoflow_compiler.analysis.airflow_names import defining_path
from leoflow_compiler.analysis.context_use import uses_in
from leoflow_compiler.analysis.function_use import ImportedUse
from leoflow_compiler.analysis.leftovers import Leftover
from leoflow_compiler.core.diagnostics import Subject
from leoflow_compiler.loading.code.pieces import Piece

if TYPE_CHECKING:
    from leoflow_compiler.catalog import Catalog
    from leoflow_compiler.loading.outcome import BuiltDag

_HELP = (
    "ask the task instance, with `ti.get_dr_count`, `ti.get_task_states` or `ti.get_previous_dagrun`, "
    "or use Airflow's REST API"
)


def database_uses(built: BuiltDag, catalog: Catalog) -> list[Leftover]:
    """Subjects are `database`, with the name as it was imported."""
    names: dict[ImportedUse, None] = {}
    pieces: dict[Piece, None] = {}
    # A timetable runs in the scheduler, which has the database.
    has_timetable = any(entry.argument == "schedule" for entry in built.code.entries)
    for task, use in uses_in(built):
        if task or not has_timetable:
            names |= dict.fromkeys(use.imported)
            pieces |= dict.fromkeys((built.tasks[task.task_id].code if task else built.code).pieces)
    return database_uses_among(names, pieces, catalog)


def database_uses_among(
    imported: Iterable[ImportedUse], pieces: Iterable[Piece], catalog: Catalog
) -> list[Leftover]:
    names = dict.fromkeys(imported)
    for piece in pieces:
        names |= dict.fromkeys(_decorators(piece))
    found = []
    for name in names:
        if _needs_database(name, catalog) and not name.guarded:
            message = (
                f"`{ast.unparse(name.node)}` needs Airflow's database, which tasks can't reach in Airflow 3"
            )
            found.append(
                Leftover(Subject("database", name.path), message, _HELP, name.span, name.piece, name.node)
            )
    return found


def _decorators(piece: Piece) -> Iterator[ImportedUse]:
    """A piece's own code leaves out Airflow's decorators, among which is `provide_session`."""
    for decorator in getattr(piece.node, "decorator_list", ()):
        path = piece.source.outline.imported_name(decorator)
        if path and path.startswith("airflow."):
            yield ImportedUse(path, piece, decorator, None)


def _needs_database(name: ImportedUse, catalog: Catalog) -> bool:
    owner, _, member = name.path.rpartition(".")
    if isinstance(name.piece.source.outline.parent_of[name.node], ast.arg | ast.AnnAssign):
        return False
    if not task_api.SESSIONS.isdisjoint([name.path, defining_path(name.path, catalog), owner]):
        return True
    if name.call is None:
        return False
    if name.path.startswith(task_api.DATABASE_MODULES):
        return True
    if defining_path(name.path, catalog) == "airflow.models.taskinstance.TaskInstance":
        return True
    return defining_path(owner, catalog) in task_api.MODELS and member not in task_api.METHODS_WITHOUT_QUERY
