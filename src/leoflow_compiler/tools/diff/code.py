"""The project's code that a task or a DAG runs, and how it differs between two sides."""

from __future__ import annotations

import ast
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from leoflow_artifact import archives
from leoflow_artifact.document import to_json
from leoflow_artifact.model import Dag, Task
from leoflow_artifact.values import Json, tag_of, walk
from leoflow_compiler.loading.code.outline import DEFINITIONS, ModuleOutline
from leoflow_compiler.tools.diff.references import Definition, Files, References, holding_class


class Piece(NamedTuple):
    file: str
    name: str
    text: str

    @property
    def body(self) -> str:
        """The text less its own name, since the artifact already shows a rename."""
        own = self.name.rpartition(".")[2]
        return self.text.replace(f"def {own}(", "def (", 1).replace(f"class {own}", "class ", 1)


class Code(NamedTuple):
    # By argument, the functions and classes that it names; all candidates, where a name is ambiguous.
    given: Mapping[str, Sequence[Piece]]
    # What those use, however indirectly.
    used: Sequence[Piece]


class DagCode:
    """Reads files when asked, so they must still be there."""

    def __init__(self, dag: Dag, root: str, loaded: Iterable[str], files: Files) -> None:
        self._dag, self._root = dag, root
        self._own = files.module(os.path.normpath(os.path.join(root, dag.source)))
        # A file may add to `sys.path`; the folders of the modules that it loaded make up for that.
        roots = [os.path.normpath(os.path.join(root, folder)) for folder in dag.import_roots]
        roots += [_root_of(path) for path in loaded]
        packages = {name: os.path.normpath(os.path.join(root, path)) for name, path in dag.packages.items()}
        self._references = References(files, list(dict.fromkeys(roots)), packages)
        self._pieces: dict[Definition, tuple[Piece, list[Piece]]] = {}

    def of_task(self, task: Task) -> Code:
        values = [*task.arguments(), ("params", [to_json(param) for param in task.params.values()])]
        own_class = {"$object": {"class": task.operator_class or ""}}
        return self._code([("operator_class", own_class), *values] if task.from_source else [], task.task_id)

    def of_dag(self) -> Code:
        # Each task holds the default arguments that apply to it.
        options = [(name, value) for name, value in self._dag.options.items() if name != "default_args"]
        return self._code([("schedule", to_json(self._dag.schedule)), *options], None)

    def _code(self, arguments: Iterable[tuple[str, Json]], task_id: str | None) -> Code:
        given: dict[str, list[Piece]] = {}
        used: list[Piece] = []
        for argument, value in arguments:
            for number, name in enumerate(_names_in(value)):
                for definition in self._definitions(name, argument, task_id):
                    if definition not in self._pieces:
                        reached = self._references.reached_from(definition)
                        self._pieces[definition] = self._piece(definition), list(map(self._piece, reached))
                    piece, uses = self._pieces[definition]
                    given.setdefault(f"{argument} {number}", []).append(piece)
                    used += uses
        return Code(given, list(dict.fromkeys(used)))

    def _locate(self, name: str) -> tuple[ModuleOutline, str] | None:
        """Splits a dotted name into the module that defines it and the name there, longest module first."""
        parts = name.split(".")
        for cut in range(len(parts) - 1, 0, -1):
            module_name, qualname = ".".join(parts[:cut]), ".".join(parts[cut:])
            module = self._references.module_named(module_name)
            if module_name == module_name_of(self._dag) and qualname in self._own.by_qualname:
                return self._own, qualname
            if module and qualname in module.by_qualname:
                return module, qualname
        return None

    def _definitions(self, name: str, argument: str, task_id: str | None) -> Iterator[Definition]:
        located = self._locate(name)
        if located is None:
            return
        module, qualname = located
        nodes = module.by_qualname[qualname]
        written = []
        if task_id:
            for holder in dict.fromkeys([self._own, module]):
                for expression in holder.written_for(task_id, argument):
                    written.append((holder, expression))
        # Lambdas share a name, and a closure's values are in the call that made it: look at what was written.
        anonymous = qualname.endswith("<lambda>")
        exact = any(
            module.qualname_of.get(part) == qualname for _, node in written for part in ast.walk(node)
        )
        if "<" in qualname or len(nodes) > 1:
            for holder, node in written:
                if anonymous or not isinstance(node, ast.Name | ast.Attribute):
                    label = node.name if isinstance(node, DEFINITIONS) else argument
                    yield Definition(holder, label, (node,))
            if exact or (anonymous and any(isinstance(node, ast.Call) for _, node in written)):
                return
        if anonymous:
            if any(isinstance(node, ast.Name) and _is_assigned(node, one) for one, node in written):
                return
            nodes = [node for node in nodes if node not in module.given_to_tasks] or nodes
        for node in nodes:
            yield Definition(module, qualname, (holding_class(node, module),))

    def _piece(self, definition: Definition) -> Piece:
        file = os.path.relpath(definition.module.path, self._root)
        return Piece(file, definition.name.replace(".<locals>", ""), self._references.text(definition))


def module_name_of(dag: Dag) -> str:
    return os.path.splitext(os.path.basename(dag.source))[0]


def differences(old: Code, new: Code) -> Iterator[tuple[Piece | None, Piece | None]]:
    """The pieces that differ. A function that is only given on one side shows in the artifact already."""
    if old == new:
        return
    found: list[tuple[Piece | None, Piece | None]] = [*_changed_given(old, new), *_changed_used(old, new)]
    if not found:
        gone, come = _lacking(old.used, new.used), _lacking(new.used, old.used)
        if gone and come and old.given.keys() == new.given.keys():
            for piece in gone:
                found.append((piece, None))
            for piece in come:
                found.append((None, piece))
    yield from dict.fromkeys(found)


def _changed_given(old: Code, new: Code) -> Iterator[tuple[Piece, Piece]]:
    for slot, after in new.given.items():
        if slot in old.given:
            before = old.given[slot]
            # Among several candidates, one that only came or went belongs to some other task.
            yield from zip(_lacking(before, after), _lacking(after, before), strict=False)


def _changed_used(old: Code, new: Code) -> Iterator[tuple[Piece, Piece]]:
    most_per_side = Counter(piece.name for piece in old.used) | Counter(piece.name for piece in new.used)

    def key(piece: Piece) -> tuple[str, ...]:
        # By name alone where that is enough, so that a helper can move to another file.
        if most_per_side[piece.name] > 1:
            return piece.name, piece.file
        return (piece.name,)

    before = {key(piece): piece for piece in old.used}
    after = {key(piece): piece for piece in new.used}
    for name, piece in after.items():
        if name in before and before[name].text != piece.text:
            yield before[name], piece


def _lacking(pieces: Sequence[Piece], others: Sequence[Piece]) -> list[Piece]:
    bodies = {piece.body for piece in others}
    return [piece for piece in pieces if piece.body not in bodies]


def _names_in(value: Json) -> Iterator[str]:
    for part in walk(value):
        if tag_of(part) == "$function":
            yield "{module}.{qualname}".format_map(part["$function"])
        elif tag_of(part) == "$object":
            yield part["$object"]["class"]


def _is_assigned(name: ast.Name, module: ModuleOutline) -> bool:
    scope = module.scope_of[name].holder_of(name.id)
    return bool(scope and (scope.names.get(name.id) or name.id in scope.imports))


def _root_of(module: str) -> str:
    folder = os.path.dirname(module)
    while archives.isfile(os.path.join(folder, "__init__.py")) and folder != os.path.dirname(folder):
        folder = os.path.dirname(folder)
    return folder
