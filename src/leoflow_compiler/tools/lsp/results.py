"""The latest that is known of each DAG file."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cache

from leoflow_compiler.analysis.outlines import Outline
from leoflow_compiler.check.run import needs_project
from leoflow_compiler.core.diagnostics import Diagnostic, Span
from leoflow_compiler.pipeline.results import Compilation, in_order
from leoflow_compiler.project.config.model import Config


@dataclass
class Checked:
    config: Config | None = None
    # By the real path that they point at, which may be a helper's.
    findings: dict[str, list[Diagnostic]] = field(default_factory=dict)
    # The real paths of the files that it read.
    reads: set[str] = field(default_factory=set)
    outlines: list[Outline] = field(default_factory=list)
    # Its DAGs can be judged without those of other files.
    stands_alone: bool = False


class Results:
    """Files are known as the compiler names them, and the paths that findings point at are real ones."""

    def __init__(self) -> None:
        self.by_file: dict[str, Checked] = {}
        # The paths whose findings the editor is yet to be sent.
        self.unsent: set[str] = set()
        # Why a file was loaded without the sandbox, unless the user chose that.
        self.unconfined: str | None = None

    def record(self, compilation: Compilation) -> None:
        for result in compilation.files:
            self.unconfined = self.unconfined or result.unconfined
            checked = self.by_file.setdefault(result.file, Checked())
            checked.config = compilation.configs.get(result.file)
            # Half-typed code stops early, and says less than the last whole version did.
            if not result.failed:
                checked.reads = set()
            if result.outlines or not result.failed:
                checked.outlines = [_with_real_paths(Outline.from_json(one)) for one in result.outlines]
            if checked.config and (result.dags or not result.failed):
                checked.stands_alone = not needs_project(result.dags, checked.config, False)
            read = [path for access, path in result.inputs if access in ("read", "excerpt")]
            checked.reads.update(map(os.path.realpath, [result.file, *result.modules, *read]))
            self.report(result.file, (one for one in result.diagnostics if one not in compilation.accepted))

    def report(self, file: str, findings: Iterable[Diagnostic]) -> None:
        checked = self.by_file.setdefault(file, Checked())
        by_path: dict[str, list[Diagnostic]] = {}
        for found in findings:
            by_path.setdefault(os.path.realpath(found.file), []).append(found)
            for span in lines_in_templates(found):
                by_path.setdefault(span.file, []).append(replace(found, span=span, notes=()))
        if by_path != checked.findings:
            self.unsent.update(by_path, checked.findings)
        checked.findings = by_path
        checked.reads.update(by_path)

    def forget(self, file: str) -> None:
        self.unsent.update(self.by_file.pop(file, Checked()).findings)

    def outdate(self, path: str) -> None:
        """Its text has changed, so what was found in it no longer has a place."""
        self.unsent.add(path)
        for checked in self.by_file.values():
            checked.findings.pop(path, None)

    def users_of(self, path: str) -> dict[str, Checked]:
        return {file: checked for file, checked in self.by_file.items() if path in checked.reads}

    def stands_alone(self, file: str) -> bool:
        return file in self.by_file and self.by_file[file].stands_alone

    def outlines_of(self, path: str) -> list[Outline]:
        own = self._own(path)
        return own.outlines if own else []

    def nearest(self, path: str) -> list[Checked]:
        """The file's own result if it builds a DAG, or else those of the files that use it."""
        own = self._own(path)
        return [own] if own and own.outlines else list(self.users_of(path).values())

    def _own(self, path: str) -> Checked | None:
        if path in self.by_file:
            return self.by_file[path]
        # A DAG file may be a link.
        for file, checked in self.users_of(path).items():
            if os.path.islink(file) and os.path.realpath(file) == path:
                return checked
        return None

    def config_of(self, path: str) -> Config | None:
        return next((checked.config for checked in self.nearest(path) if checked.config), None)

    def findings_in(self, path: str) -> list[Diagnostic]:
        return in_order(
            found for checked in self.by_file.values() for found in checked.findings.get(path, ())
        )


def lines_in_templates(found: Diagnostic) -> list[Span]:
    """A finding about a template file is placed at the argument that names it, with a note for its line."""
    spans = [_real(note.span) for note in found.notes]
    return [span for span in spans if span.column == span.end_column and not span.file.endswith(".py")]


def _with_real_paths(outline: Outline) -> Outline:
    real = cache(os.path.realpath)
    members = [one._replace(span=_real(one.span, real)) for one in outline.members]
    return outline._replace(span=_real(outline.span, real), members=members)


def _real(span: Span, real: Callable[[str], str] = os.path.realpath) -> Span:
    return span._replace(file=real(span.file))
