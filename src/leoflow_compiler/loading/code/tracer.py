"""Follows what Airflow is handed to all the project's code that it may run.

Where loading ran a module, a name is followed through its real value, so factories, decorators and aliases
need no guessing. A module that only a task imports is followed through its source.
"""

from __future__ import annotations

import ast
import inspect
import os
import sys
import types
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from leoflow_artifact import archives
from leoflow_artifact.values import qualified_name
from leoflow_compiler.loading.code import names, objects
from leoflow_compiler.loading.code.modules import Module, Project, imported_modules, module_at, modules_run_by
from leoflow_compiler.loading.code.outline import DEFINITIONS, Bindings, ImportedName
from leoflow_compiler.loading.code.pieces import Entry, NameAt, Piece, Reach, Source
from leoflow_shim.core.session import session

# With these, code can use anything in its module.
_UNTRACEABLE = frozenset({"globals", "eval", "exec"})

Path = tuple[str, ...]


@dataclass(eq=False)
class Step:
    """An object or a piece of source, with what it leads to."""

    pieces: list[Piece] = field(default_factory=list)
    leads_to: list[Step] = field(default_factory=list)


class Tracer:
    """One for each load, since its tasks share most of what they reach."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._steps: dict[Hashable, Step] = {}
        self._unexplored: list[Callable[[], None]] = []
        self._named: list[tuple[NameAt, list[Step]]] = []
        self._links: dict[NameAt, set[Piece]] = {}
        # Steps are keyed by the ids of these, which must not be used again.
        self._alive: list[object] = []

    def reach(self, handed: Iterable[tuple[str, object]]) -> Reach:
        """From pairs of an argument's name and its value."""
        starts = [(argument, self._of_values([value])) for argument, value in handed]
        while self._unexplored:
            self._unexplored.pop()()
        for at, steps in self._named:
            self._links.setdefault(at, set()).update(_nearest_pieces(steps))
        self._named.clear()
        entries = []
        first_steps = []
        for argument, steps in starts:
            entries += [Entry(argument, piece) for piece in _nearest_pieces(steps)]
            first_steps += steps
        return Reach(tuple(entries), _all_pieces(first_steps), self._links)

    def piece_of(self, value: Any) -> Piece | None:
        """The project's function under any decorators, whose signature and source Airflow takes."""
        function = inspect.unwrap(value)
        if not inspect.isfunction(function):
            return None
        source = self._project.source_at(function.__code__.co_filename)
        nodes = objects.function_nodes(function, source.outline) if source else []
        return Piece.defined_by(source, nodes[0]) if source and len(nodes) == 1 else None

    def _step(self, key: Hashable, explore: Callable[..., None], *arguments: object) -> Step:
        """Exploring is put off, so that a long chain of helpers needs no deep stack."""
        if key not in self._steps:
            step = self._steps[key] = Step()
            self._alive.append(arguments)
            self._unexplored.append(lambda: explore(step, *arguments))
        return self._steps[key]

    def _of_values(self, values: Iterable[object]) -> list[Step]:
        holders = filter(objects.may_hold_code, values)
        return [self._step(id(value), self._explore_value, value) for value in holders]

    def _of_piece(self, piece: Piece) -> Step:
        return self._step(piece, self._explore_piece, piece, {})

    def _explore_value(self, step: Step, value: Any) -> None:
        kind = type(value)
        if kind is types.FunctionType:
            self._explore_function(step, value)
        elif issubclass(kind, type):
            self._explore_class(step, value)
        elif issubclass(kind, types.ModuleType):
            if source := self._source_of(value):
                step.leads_to.append(self._of_piece(Piece(source, "module")))
        else:
            step.leads_to += self._of_values(objects.held_by(value))

    def _source_of(self, module: types.ModuleType | None) -> Source | None:
        if module is None or vars(module).get("__name__") not in session.module_names:
            return None
        return self._project.source_at(vars(module).get("__file__") or "")

    def _explore_function(self, step: Step, function: types.FunctionType) -> None:
        enclosed = objects.enclosed_values(function)
        step.leads_to += self._of_values([vars(function).get("__wrapped__")])
        source = self._project.source_at(function.__code__.co_filename)
        if source is None:
            if not function.__globals__.get("__name__", "").startswith("leoflow_"):
                step.leads_to += self._of_values(enclosed.values())
            if function.__builtins__ is session.builtins:  # type: ignore[attr-defined]
                # It was made from text, which its module put together.
                step.leads_to += self._of_values([sys.modules.get(function.__module__)])
            return
        step.leads_to += self._of_values([function.__defaults__, function.__kwdefaults__, vars(function)])
        nodes = objects.function_nodes(function, source.outline)
        pieces = [Piece.defined_by(source, node) for node in nodes] or [Piece(source, "module")]
        for piece in pieces:
            self._explore_piece(step, piece, enclosed)

    def _explore_class(self, step: Step, kind: type) -> None:
        source = self._source_of(sys.modules.get(kind.__module__))
        if source is None:
            return
        step.leads_to += self._of_values([*kind.__bases__, type(kind), *vars(kind).values()])
        for node in source.outline.by_qualname.get(qualified_name(kind.__qualname__), ()):
            if isinstance(node, ast.ClassDef):
                self._explore_piece(step, Piece.defined_by(source, node), {})

    def _explore_piece(self, step: Step, piece: Piece, enclosed: Mapping[str, object]) -> None:
        source = piece.source
        step.pieces.append(piece)
        for name in names.outer_names(piece):
            first, rest = name.path[0], name.path[1:]
            if first in enclosed:
                named = self._of_attribute(enclosed[first], rest)
            else:
                named = self._of_name(source, name.scope, name.path)
            self._named.append((name.at, named))
            step.leads_to += named
            if first in _UNTRACEABLE and first not in name.scope.names:
                step.leads_to.append(self._of_piece(Piece(source, "module")))
        if isinstance(piece.node, ast.ClassDef):
            for member in piece.node.body:
                if isinstance(member, DEFINITIONS):
                    step.leads_to.append(self._of_piece(Piece.defined_by(source, member)))
        step.leads_to += self._of_imports(piece)

    def _of_imports(self, piece: Piece) -> Iterator[Step]:
        source = piece.source
        for found in names.imports_in(piece):
            for module in modules_run_by(found, source, self._project):
                if module.source and self._project.namespace_at(module.source.path) is None:
                    yield self._of_piece(Piece(module.source, "top level"))
        for name in names.modules_named_in(piece):
            yield from self._of_import(ImportedName(0, name, None), source, ())

    def _of_name(self, source: Source, scope: Bindings, path: Path) -> list[Step]:
        namespace = self._project.namespace_at(source.path)
        if namespace is not None and scope is source.outline.top and path[0] in namespace:
            return self._of_attribute(namespace[path[0]], path[1:])
        return [self._step((scope, path), self._explore_binding, source, scope, path)]

    def _of_attribute(self, value: object, path: Path) -> list[Step]:
        """Of a module, only the member that is named. Of anything else, the whole."""
        if not path or not issubclass(type(value), types.ModuleType):
            return self._of_values([value])
        members = vars(value)
        if members.get("__name__") not in session.module_names:
            return []
        if path[0] in members:
            return self._of_attribute(members[path[0]], path[1:])
        steps = self._of_values([members.get("__getattr__")])
        for folder in members.get("__path__", ()):
            steps += self._of_member(Module(None, folder), path)
        return steps

    def _explore_binding(self, step: Step, source: Source, scope: Bindings, path: Path) -> None:
        name = path[0]
        for node in scope.names.get(name, ()):
            if isinstance(node, DEFINITIONS):
                step.leads_to.append(self._of_piece(Piece.defined_by(source, node)))
        imports = scope.imports.get(name)
        if imports is None and name not in scope.names:
            imports = scope.imports.get("*")
        for found in imports or ():
            if found.name == "*":
                inside = path
            elif found.name:
                inside = (found.name, *path[1:])
            else:
                inside = path[1:]
            step.leads_to += self._of_import(found, source, inside)

    def _of_import(self, found: ImportedName, importer: Source, path: Path) -> Iterator[Step]:
        for module in imported_modules(found, importer, self._project):
            yield from self._of_member(module, path)

    def _of_member(self, module: Module, path: Path) -> Iterator[Step]:
        """A name in a package may be a submodule, or something that its __init__.py binds."""
        source = module.source
        if source and not path:
            yield self._of_piece(Piece(source, "module"))
        elif source:
            yield from self._of_name(source, source.outline.top, path)
        if path and archives.isdir(module.place):
            submodule = module_at(os.path.join(module.place, path[0]), self._project)
            if submodule:
                yield from self._of_member(submodule, path[1:])


def _nearest_pieces(steps: list[Step]) -> list[Piece]:
    """The code that these are or hold, without what that code uses."""
    pieces: list[Piece] = []
    for step in _reached(steps, past_pieces=False):
        pieces += step.pieces
    return list(dict.fromkeys(pieces))


def _all_pieces(steps: list[Step]) -> tuple[Piece, ...]:
    pieces: list[Piece] = []
    for step in _reached(steps, past_pieces=True):
        pieces += step.pieces
    return tuple(dict.fromkeys(pieces))


def _reached(steps: list[Step], *, past_pieces: bool) -> list[Step]:
    reached = list(dict.fromkeys(steps))
    seen = set(reached)
    for step in reached:
        if step.pieces and not past_pieces:
            continue
        for following in step.leads_to:
            if following not in seen:
                seen.add(following)
                reached.append(following)
    return reached
