"""The imports of a file and its helpers, those in task bodies included."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from leoflow_compiler.loading.capture.locator import Locator
from leoflow_compiler.loading.evaluate.importer import Importer
from leoflow_compiler.loading.evaluate.project_modules import ProjectModules
from leoflow_compiler.loading.outcome import Use
from leoflow_compiler.loading.parse.facts import Import
from leoflow_shim.api import names
from leoflow_shim.core.places import Place
from leoflow_shim.core.real_modules import is_real
from leoflow_shim.core.session import session


def uses_in(project: ProjectModules, importer: Importer, locator: Locator) -> Iterator[Use]:
    for path, source in project.sources.items():
        for found in source.facts.imports if session.files[path].in_project else ():
            if is_real(found.name) or found.name.partition(".")[0] in project.loaded:
                continue
            line = found.statement.end_lineno or 0
            ran = (path, line) in importer.succeeded
            caught = any(first <= line <= last for first, last in source.facts.import_caught)
            in_body = found.in_function and not ran
            if in_body and not caught and names.is_ours(found.name) and not project.is_mounted(found.name):
                _check_unrun(found, path)
            # At top level, one that didn't run lies in a branch that wasn't taken.
            optional = not ran and (caught or not found.in_function)
            yield Use(names.modern(found.name), source.span_of(found.statement), in_body, optional)
    for name, place in session.decorator_uses:
        yield Use(name, locator.span(place))


def _check_unrun(found: Import, path: str) -> None:
    """It fails only when the task runs, so Airflow loads the file, and a mistake is a warning."""
    node = found.statement
    place = Place(path, node.lineno, node.col_offset, node.end_lineno or 0, node.end_col_offset or 0)
    target = names.target_of(found.name)
    if target is None and not (isinstance(node, ast.Import) and session.catalog.has_module(found.name)):
        _, message, help = names.explain_unknown(found.name)
        doubt = names.other_version(found.name) or "the task will fail when it gets here"
        session.warn("unknown-import", f"{message}; {doubt}", help, place, argument=found.alias.name)
    elif target and target.symbol.kind == "module":
        names.warn_if_old_module(found.name, place)
    elif target:
        names.warn_if_old(found.name, target, place)
