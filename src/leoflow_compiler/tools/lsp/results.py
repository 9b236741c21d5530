"""The latest that is known of each DAG file."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass, field

from leoflow_compiler.analysis.outlines import Outline
from leoflow_compiler.core.diagnostics import Diagnostic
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


class Results:
    def __init__(self) -> None:
        self.by_file: dict[str, Checked] = {}
        # The paths whose findings the editor is yet to be sent.
        self.unsent: set[str] = set()

    def record(self, compilation: Compilation) -> None:
        for result in compilation.files:
            checked = self.by_file.setdefault(result.file, Checked())
            checked.config = compilation.configs.get(result.file)
            # Half-typed code stops early, and says less than the last whole version did.
            if not result.failed:
                checked.reads = set()
            if result.outlines or not result.failed:
                checked.outlines = list(map(Outline.from_json, result.outlines))
            read = [path for access, path in result.inputs if access in ("read", "excerpt")]
            checked.reads.update(map(os.path.realpath, [result.file, *result.modules, *read]))
            self.report(result.file, (one for one in result.diagnostics if one not in compilation.accepted))

    def report(self, file: str, findings: Iterable[Diagnostic]) -> None:
        checked = self.by_file.setdefault(file, Checked())
        by_path: dict[str, list[Diagnostic]] = {}
        for found in findings:
            by_path.setdefault(os.path.realpath(found.file), []).append(found)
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

    def nearest(self, path: str) -> list[Checked]:
        """The file's own result if it builds a DAG, or else those of the files that use it."""
        own = self.by_file.get(path)
        return [own] if own and own.outlines else list(self.users_of(path).values())

    def config_of(self, path: str) -> Config | None:
        return next((checked.config for checked in self.nearest(path) if checked.config), None)

    def findings_in(self, path: str) -> list[Diagnostic]:
        return in_order(
            found for checked in self.by_file.values() for found in checked.findings.get(path, ())
        )
