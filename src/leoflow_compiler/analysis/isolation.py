"""Tasks whose function is cut out of its file and run in another interpreter."""

from __future__ import annotations

import ast
import builtins
from typing import TYPE_CHECKING, Literal

from leoflow_artifact.model import Task
from leoflow_compiler.loading.code.outline import FUNCTIONS
from leoflow_compiler.loading.code.pieces import Piece, once_for_piece

if TYPE_CHECKING:
    from leoflow_compiler.loading.outcome import TaskOrigin

Isolation = Literal["interpreter", "docker", "kubernetes"]
_OPERATORS = "airflow.providers.standard.operators.python"
_OTHER_INTERPRETER = frozenset(
    {f"{_OPERATORS}.PythonVirtualenvOperator", f"{_OPERATORS}.ExternalPythonOperator"}
)
# Airflow takes these decorators out of the source by their spelling.
_REMOVED_DECORATORS = ("task", "setup", "teardown")


def isolation_of(task: Task, origin: TaskOrigin) -> Isolation | None:
    if task.decorator == "task.docker":
        return "docker"
    if task.decorator == "task.kubernetes":
        return "kubernetes"
    return None if _OTHER_INTERPRETER.isdisjoint(origin.lineage) else "interpreter"


def names_in_script(task: Task, isolation: Isolation, airflow_version: int) -> set[str]:
    """What the script around the function defines."""
    serializer = task.args.get("serializer") or ("dill" if task.args.get("use_dill") else "pickle")
    names = {"sys", str(serializer), "virtualenv_string_args"}
    if isolation == "kubernetes":
        names.add("json")
    elif airflow_version != 2:
        names.add("os")
    return names


@once_for_piece
def outer_names_needed(function: Piece) -> list[ast.Name]:
    """The first use of each name that the function takes from around it. Annotations aren't evaluated."""
    node, outline = function.node, function.source.outline
    if not isinstance(node, FUNCTIONS):
        return []
    inside = set(ast.walk(node))
    unevaluated = _unevaluated(node)
    own = {node.name, *vars(builtins), "__file__"}
    for one in inside:
        # These bind a name beyond the scope that they stand in.
        if isinstance(one, ast.NamedExpr):
            own.add(one.target.id)
        elif isinstance(one, ast.Name) and isinstance(one.ctx, ast.Store):
            own.update({one.id} & outline.scope_of[one].outer)
    uses = []
    for one in inside - unevaluated:
        if isinstance(one, ast.Name) and isinstance(one.ctx, ast.Load) and one.id not in own:
            scope = outline.scope_of[one].holder_of(one.id)
            if scope is None or scope.node not in inside:
                uses.append(one)
    first: dict[str, ast.Name] = {}
    for one in sorted(uses, key=lambda name: (name.lineno, name.col_offset)):
        first.setdefault(one.id, one)
    return list(first.values())


def _unevaluated(function: ast.FunctionDef | ast.AsyncFunctionDef) -> set[ast.AST]:
    parts: list[ast.AST] = []
    for decorator in function.decorator_list:
        written = ast.unparse(decorator).partition("(")[0].split(".")
        if any(name in written for name in _REMOVED_DECORATORS):
            parts.append(decorator)
    for node in ast.walk(function):
        parts += filter(None, [getattr(node, "annotation", None), getattr(node, "returns", None)])
    nodes: set[ast.AST] = set()
    for part in parts:
        nodes.update(ast.walk(part))
    return nodes
