"""Follows a name through imports to an operator class. It reads source, which may be half typed."""

from __future__ import annotations

import ast
import os
import re
from collections.abc import Callable, Iterable, Iterator

from leoflow_artifact.airflow import airflow2
from leoflow_compiler.catalog.reader import Catalog
from leoflow_compiler.loading.job import conventional_roots
from leoflow_compiler.project.config.bounds import Bounds
from leoflow_compiler.project.config.model import Config
from leoflow_compiler.tools.catalog_browser import find
from leoflow_compiler.tools.lsp.cursor import Cursor
from leoflow_compiler.tools.lsp.signatures import Signature, of_catalog_class, of_own_class

_BRACKET_OR_LINE = re.compile(r"[][(){}]|\n([ \t]*)(?=\S)")


class Classes:
    """The operator classes that one file can name. Make one for each request."""

    def __init__(
        self, file: str, config: Config, catalog: Catalog, loaded: Iterable[str], read: Callable[[str], str]
    ) -> None:
        """`loaded` holds what the file read when it last compiled, and `read` gives a file's latest text."""
        self.catalog = catalog
        self._file = file
        self._config = config
        self._loaded = sorted(loaded)
        self._read = read
        # What is being looked up, since imports may form a cycle.
        self._under_way: set[tuple[str, str]] = set()

    def named(self, written: str) -> Signature | None:
        found = self._in_module(self._file, written)
        return found if found and found.is_operator else None

    def _in_module(self, file: str, written: str) -> Signature | None:
        if (file, written) in self._under_way:
            return None
        self._under_way.add((file, written))
        found = next(filter(None, self._meanings(file, written)), None)
        self._under_way.remove((file, written))
        return found

    def _meanings(self, file: str, written: str) -> Iterator[Signature | None]:
        module = Cursor(self._read(file), 0)
        first, dot, rest = written.partition(".")
        if definition := _class_in(module, written):
            origin = f"`{written}`, from `{os.path.relpath(file, self._config.root)}`."
            yield of_own_class(definition, origin, lambda name: self._in_module(file, name))
        if imported := module.imports().get(first):
            yield self._at(imported + dot + rest, file)
        if alias := re.search(rf"^{re.escape(first)} *= *([\w.]+)\s*$", module.code, re.MULTILINE):
            yield self._in_module(file, alias[1] + dot + rest)
        for path in module.star_paths(written):
            yield self._at(path, file)

    def _at(self, dotted: str, importer: str) -> Signature | None:
        move = airflow2.move_of(dotted)
        for path in (move.to, dotted) if move else (dotted,):
            for entry in find(self.catalog, path) if path.find(".") > 0 else ():
                return of_catalog_class(entry, self.catalog)
        parts = dotted.lstrip(".").split(".")
        level = len(dotted) - len(dotted.lstrip("."))
        bounds = Bounds(self._config)
        for count in reversed(range(0 if level else 1, len(parts))):
            for file in self._files_for(parts[:count], level, importer):
                if os.path.isfile(file) and bounds.holds(file):
                    return self._in_module(os.path.realpath(file), ".".join(parts[count:]))
        return None

    def _files_for(self, module: list[str], level: int, importer: str) -> Iterator[str]:
        config = self._config
        endings = [os.path.join(*module, "__init__.py")]
        if module:
            endings.append(os.path.join(*module) + ".py")
        if level:
            folder = os.path.normpath(os.path.join(importer, *[os.pardir] * level))
            yield from (os.path.join(folder, ending) for ending in endings)
            return
        if package := config.packages.get(module[0]):
            inside = os.path.join(config.root, package, *module[1:])
            yield from (os.path.join(inside, "__init__.py"), f"{inside}.py")
        for root in (
            *conventional_roots(self._file, config),
            *config.import_roots,
            os.path.dirname(self._file),
        ):
            yield from (os.path.join(config.root, root, ending) for ending in endings)
        # The file may have added to `sys.path`.
        for ending in endings:
            yield from (path for path in self._loaded if path.endswith(os.sep + ending))


def _class_in(module: Cursor, name: str) -> ast.ClassDef | None:
    """Only its own statement is parsed, so a mistake elsewhere does no harm."""
    header = re.search(rf"^\ufeff?([ \t]*)(class +{re.escape(name)})\b", module.code, re.MULTILINE)
    if header is None:
        return None
    depth, end = 0, len(module.code)
    for mark in _BRACKET_OR_LINE.finditer(module.code, header.end()):
        if mark[1] is None:
            depth += 1 if mark[0] in "([{" else -1
        elif depth == 0 and len(mark[1]) <= len(header[1]):
            end = mark.start()
            break
    try:
        statement = ast.parse(module.source[header.start(2) : end]).body[0]
    except (SyntaxError, ValueError, RecursionError):
        return None
    return statement if isinstance(statement, ast.ClassDef) else None
