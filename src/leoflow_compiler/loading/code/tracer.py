"""Follows what Airflow is handed to the project's code that it may run, and the values and files it reads.

Where loading ran a module, a name is followed through its real value, so factories, decorators and aliases
need no guessing. A module that only a task imports is followed through its source.
"""

from __future__ import annotations

import ast
import enum
import inspect
import os
import sys
import types
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from functools import cache, partial
from typing import Any

from leoflow_artifact.values import qualified_name
from leoflow_compiler.loading.code import objects
from leoflow_compiler.loading.code.descriptions import Describer, Description
from leoflow_compiler.loading.code.digests import digest_of
from leoflow_compiler.loading.code.looked_up import Given, LookedUp
from leoflow_compiler.loading.code.mentions import Mentions, is_script, without_comments
from leoflow_compiler.loading.code.modules import (
    Files,
    Module,
    Project,
    imported_modules,
    module_at,
    modules_run_by,
)
from leoflow_compiler.loading.code.named_files import NamedFiles
from leoflow_compiler.loading.code.outline import DEFINITIONS, Bindings, ImportedName
from leoflow_compiler.loading.code.pieces import Entry, NameAt, NamedValue, Piece, Reach, Source
from leoflow_compiler.loading.code.readings import reading_of
from leoflow_compiler.loading.code.steps import Step, fingerprint_of, nearest_pieces, reached
from leoflow_shim.core.session import session

# With these, code can use anything in its module.
_UNTRACEABLE = frozenset({"globals", "eval", "exec"})

Path = tuple[str, ...]


class Tracer:
    """One for each load, since its tasks share most of what they reach."""

    def __init__(self, project: Project, files: Files) -> None:
        self._project, self._files = project, files
        self._modules_run_by = cache(partial(modules_run_by, project=project))
        self._describer = Describer(project, files)
        self._looked_up = LookedUp(project, files)
        self._named_files = NamedFiles(files)
        self._steps: dict[Hashable, Step] = {}
        self._unexplored: list[Callable[[], None]] = []
        self._named: list[tuple[NameAt, list[Step]]] = []
        self._links: dict[NameAt, set[Piece]] = {}
        self._reaches: dict[Hashable, Reach] = {}
        # Steps are keyed by the ids of these, which must not be used again.
        self._alive: list[object] = []

    def reach(
        self,
        handed: Iterable[tuple[str, object]],
        paths: Iterable[str] = (),
        attributes: Iterable[tuple[str, object]] = (),
        excerpts: Iterable[tuple[str, str, str]] = (),
        given: Given | None = None,
    ) -> Reach:
        """From pairs of an argument's name and its value, whose data the artifact holds itself.

        `paths` are files that feed it besides, and `attributes` are values that the artifact lacks.
        An excerpt is a file's path, the name of a part of it and that part's text; with no name, all of it.
        """
        starts = []
        for argument, value in sorted(handed, key=lambda pair: pair[0]):
            starts += [(argument, step) for step in self._of_argument(value)]
        others = self._of_files(paths)
        others += [self._of_value(value, "", f"self.{name}") for name, value in attributes]
        for path, part, text in excerpts:
            if file := self._files.excerpt(path, part, text) if part else self._files.file_at(path):
                step = Step(files=[file], label=digest_of(file.path, file.digest))
                others.append(self._steps.setdefault(step.label if part else file.path, step))
        return self._reach(starts, others, given or Given())

    def texts_in(self, value: object) -> list[str]:
        return self._describer.describe(value).texts

    def reach_of_settings(self) -> Reach:
        """What the loaded modules change in libraries and the process, which any task may notice."""
        sources = filter(None, map(self._project.source_at, self._project.loaded_paths()))
        pieces = [Piece(source, "settings") for source in sources]
        return self._reach([], [self._of_piece(piece) for piece in pieces if piece.walk()], None)

    def _reach(self, starts: list[tuple[str, Step]], others: list[Step], given: Given | None) -> Reach:
        """With `given` as None, nothing is looked up."""
        key = (*starts, *others, given)
        if key in self._reaches:
            return self._reaches[key]
        self._explore()
        entries = [Entry(argument, piece) for argument, step in starts for piece in nearest_pieces([step])]
        first_steps = [*(step for _, step in starts), *others]
        sure = reached(first_steps)
        pieces = dict.fromkeys(piece for step in sure for piece in step.pieces)
        steps = sure
        # What is looked up may name more in its turn.
        while given is not None and (more := self._of_mentions(steps, given)):
            self._explore()
            first_steps += more
            steps = reached(first_steps)
        every_piece = dict.fromkeys(piece for step in steps for piece in step.pieces)
        self._reaches[key] = Reach(
            entries=tuple(dict.fromkeys(entries)),
            pieces=tuple(pieces),
            looked_up=tuple(piece for piece in every_piece if piece not in pieces),
            links=self._links,
            values=tuple(dict.fromkeys(value for step in steps for value in step.values)),
            files=tuple(file for step in steps for file in step.files),
            imports=frozenset(name for step in sure for name in step.imports),
            fingerprint=fingerprint_of(first_steps, steps) if steps else None,
        )
        return self._reaches[key]

    def _explore(self) -> None:
        while self._unexplored:
            self._unexplored.pop()()
        for at, named in self._named:
            self._links.setdefault(at, set()).update(nearest_pieces(named))
        self._named.clear()

    def _of_mentions(self, steps: list[Step], given: Given) -> list[Step]:
        """What these may look up when they run, and isn't among them."""
        mentions = [Mentions(texts=list(given.texts)), *(one for step in steps for one in step.mentions)]
        found = []
        if given.with_files:
            fed = [file.path for step in steps for file in step.files]
            known = {os.path.join(session.root, path) for path in (*fed, *given.inlined)}
            found += self._of_files(sorted(set(self._looked_up.files(mentions, known)) - known))
        for path in self._looked_up.modules(mentions):
            if source := self._project.source_at(path):
                found.append(self._of_piece(Piece(source, "module")))
        texts = self._looked_up.texts_with_macros(mentions)
        texts += [file.text for step in steps for file in step.files if file.text]
        for text in texts:
            for path, macro in self._files.plugin_macros_in(text) if "macros." in text else ():
                module = Module(self._project.source_at(path), path)
                found += self._of_member(module, (macro,) if macro else ())
        found += self._of_reflection(steps, mentions)
        present = set(steps)
        return [step for step in dict.fromkeys(found) if step not in present]

    def _of_reflection(self, steps: list[Step], mentions: list[Mentions]) -> Iterator[Step]:
        if any(one.reads_subclasses for one in mentions):
            for kind in (step.code for step in steps if isinstance(step.code, type)):
                subclasses: list[type] = type.__subclasses__(kind)
                for subclass in filter(self._describer.is_project_code, subclasses):
                    yield self._of_value(subclass, "", subclass.__name__)
        if any(one.reads_docstrings for one in mentions):
            for step in steps:
                if step.code and step.pieces and type(step.code.__doc__) is str:
                    text, piece = inspect.cleandoc(step.code.__doc__), step.pieces[0]
                    yield self._of_value(text, piece.source.path, f"{piece.name}.__doc__")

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

    def _of_argument(self, value: object) -> list[Step]:
        described = self._describer.describe(value)
        paths = self._named_files.in_argument(described)
        return [*self._of_code(described), *self._of_files(paths)]

    def _of_code(self, described: Description) -> list[Step]:
        return [self._step(id(code), self._explore_code, code) for code in described.code]

    def _of_files(self, paths: Iterable[str]) -> list[Step]:
        steps = []
        for path in dict.fromkeys(paths):
            if not path.endswith(".py"):
                if file := self._files.file_at(path):
                    step = Step(files=[file], label=digest_of(file.path, file.digest))
                    if file.text and is_script(path, file.text):
                        step.mentions.append(Mentions(os.path.dirname(path), [without_comments(file.text)]))
                    steps.append(self._steps.setdefault(file.path, step))
            # A module's own `__file__` is there to find other files.
            elif self._project.namespace_at(path) is None and (script := self._project.source_at(path)):
                steps.append(self._of_piece(Piece(script, "module")))
        return steps

    def _of_value(self, value: object, file: str, name: str) -> Step:
        """Keyed by content, since which equal values are one object is up to the interpreter."""
        described = self._describer.describe(value, name)
        key = (file, name, described.digest, *map(id, described.code))
        if key in self._steps:
            return self._steps[key]
        step = self._steps[key] = Step(label=described.digest, leads_to=self._of_code(described))
        if not self._describer.is_project_code(value):
            step.values.append(NamedValue(file, name, described.text))
        step.mentions.append(Mentions(os.path.dirname(file), described.texts))
        step.leads_to += self._of_files(self._named_files.in_value(described, file, step))
        if described.is_cut and (source := self._project.source_at(file or session.file)):
            step.leads_to.append(self._of_piece(Piece(source, "module")))
        return step

    def _of_piece(self, piece: Piece) -> Step:
        return self._step(piece, self._explore_piece, piece, None)

    def _explore_code(self, step: Step, code: Any) -> None:
        step.code = code
        if type(code) is types.FunctionType:
            self._explore_function(step, code)
        elif issubclass(type(code), type):
            self._explore_class(step, code)
        else:
            self._explore_module(step, code)

    def _source_of(self, module: types.ModuleType | None) -> Source | None:
        if module is None or vars(module).get("__name__") not in session.module_names:
            return None
        return self._project.source_at(vars(module).get("__file__") or "")

    def _explore_module(self, step: Step, module: types.ModuleType | None) -> None:
        if source := self._source_of(module):
            step.leads_to.append(self._of_piece(Piece(source, "module")))
        for name, member in sorted(vars(module).items()) if hasattr(module, "__path__") else ():
            if type(member) is types.ModuleType and self._describer.is_project_code(member):
                step.leads_to.append(self._of_value(member, "", name))

    def _explore_function(self, step: Step, function: types.FunctionType) -> None:
        source = self._project.source_at(function.__code__.co_filename)
        if source is None:
            # It was made from text, which its module put together.
            self._explore_module(step, sys.modules.get(function.__module__))
            return
        code = function.__code__
        parameters = reversed(code.co_varnames[: code.co_argcount])
        held = dict(zip(parameters, reversed(function.__defaults__ or ()), strict=False))
        held |= {**(function.__kwdefaults__ or {}), **vars(function)}
        step.leads_to += [self._of_value(value, source.path, name) for name, value in held.items()]
        nodes = objects.function_nodes(function, source.outline)
        pieces = [Piece.defined_by(source, node) for node in nodes] or [Piece(source, "module")]
        for piece in pieces:
            self._explore_piece(step, piece, objects.enclosed_values(function))

    def _explore_class(self, step: Step, kind: type) -> None:
        source = self._source_of(sys.modules.get(kind.__module__))
        if source is None:
            return
        for base in (*kind.__bases__, type(kind)):
            if self._describer.is_project_code(base):
                step.leads_to.append(self._of_value(base, source.path, base.__name__))
        for name, value in self._members_of(kind):
            step.leads_to.append(self._of_value(value, source.path, f"{kind.__name__}.{name}"))
        for node in source.outline.by_qualname.get(qualified_name(kind.__qualname__), ()):
            if isinstance(node, ast.ClassDef):
                self._explore_piece(step, Piece.defined_by(source, node), None)

    def _members_of(self, kind: type) -> Iterator[tuple[str, object]]:
        """Without what Python and libraries add for themselves, which differs between their versions."""
        members = dict(vars(kind))
        if isinstance(kind, enum.EnumType):
            members |= {name: member._value_ for name, member in members.get("_member_map_", {}).items()}
        for name, value in sorted(members.items()):
            is_internal = name.startswith(("_leo", "_abc_", "_is_")) or name[0] == name[-1] == "_"
            if is_internal or (issubclass(kind, tuple) and name.startswith("_")):
                function = inspect.unwrap(value) if type(value) is types.FunctionType else None
                if not (
                    inspect.isfunction(function) and self._project.source_at(function.__code__.co_filename)
                ):
                    continue
            yield name, value

    def _explore_piece(self, step: Step, piece: Piece, enclosed: Mapping[str, object] | None) -> None:
        """`enclosed` is None unless the piece is that of a function object, whose defaults are known."""
        source, reading = piece.source, reading_of(piece)
        step.pieces.append(piece)
        step.label += reading.digest
        step.mentions.append(reading.mentions)
        if piece.kind == "module" and self._project.namespace_at(source.path) is None:
            # Run as a script, it imports from its own folder.
            beside = [f"./{found.module.replace('.', '/')}.py" for found in reading.imports]
            step.mentions.append(Mentions(os.path.dirname(source.path), beside))
        for name in reading.outer_names:
            first = name.path[0]
            if name.in_default and enclosed is not None:
                continue
            if enclosed and first in enclosed:
                named = self._of_attribute(enclosed[first], source, name.path)
            else:
                named = self._of_name(source, name.scope, name.path)
            self._named.append((name.at, named))
            step.leads_to += named
            if first in _UNTRACEABLE and first not in name.scope.names:
                step.leads_to.append(self._of_piece(Piece(source, "module")))
        if piece.kind == "module":
            top = source.outline.top
            for bound in sorted({*top.names, *top.imports}):
                if not any(isinstance(node, DEFINITIONS) for node in top.names.get(bound, ())):
                    step.leads_to += self._of_name(source, top, (bound,))
        if isinstance(piece.node, ast.ClassDef):
            for member in piece.node.body:
                if isinstance(member, DEFINITIONS):
                    step.leads_to.append(self._of_piece(Piece.defined_by(source, member)))
        step.leads_to += self._of_files(self._named_files.in_piece(piece, step))
        step.leads_to += self._of_imports(piece)
        for found in reading.imports:
            if not (found.level or self._modules_run_by(found, source)):
                step.imports.append(".".join(filter(None, [found.module, found.name])))
        step.imports += reading.modules_named

    def _of_imports(self, piece: Piece) -> Iterator[Step]:
        source, reading = piece.source, reading_of(piece)
        for found in sorted(set(reading.imports), key=str):
            for module in self._modules_run_by(found, source):
                if module.source and self._project.namespace_at(module.source.path) is None:
                    yield self._of_piece(Piece(module.source, "top level"))
        for name in reading.modules_named:
            yield from self._of_import(ImportedName(0, name, None), source, ())

    def _of_name(self, source: Source, scope: Bindings, path: Path) -> list[Step]:
        namespace = self._project.namespace_at(source.path) or {}
        if scope is source.outline.top and path[0] in namespace and not _is_standard(scope, path[0]):
            return self._of_attribute(namespace[path[0]], source, path)
        return [self._step((scope, path), self._explore_binding, source, scope, path)]

    def _of_attribute(self, value: object, reader: Source, path: Path) -> list[Step]:
        """Of a module, only the member that is named. Of anything else, the whole."""
        name, *rest = path
        is_module = issubclass(type(value), types.ModuleType)
        if not (rest and is_module and self._describer.is_project_code(value)):
            return [self._of_value(value, reader.path, name)]
        members = vars(value)
        if rest[0] in members:
            return self._of_attribute(members[rest[0]], reader, tuple(rest))
        steps = (
            [self._of_value(members.get("__getattr__"), reader.path, rest[0])]
            if "__getattr__" in members
            else []
        )
        for folder in members.get("__path__", ()):
            steps += self._of_member(Module(None, folder), tuple(rest))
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
            step.label += digest_of(found.module, found.name or "")
            if found.name != "*":
                origin = ".".join(filter(None, [found.module, found.name]))
                step.values.append(NamedValue(source.path, name, origin))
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
        if path and self._project.is_package(module.place):
            submodule = module_at(os.path.join(module.place, path[0]), self._project)
            if submodule:
                yield from self._of_member(submodule, path[1:])


def _is_standard(scope: Bindings, name: str) -> bool:
    """Such a name counts by its import, since the object itself differs between versions of Python."""
    if name in scope.names or name not in scope.imports:
        return False
    packages = {"." * found.level + found.module.partition(".")[0] for found in scope.imports[name]}
    return packages <= sys.stdlib_module_names and packages.isdisjoint(session.module_names)
