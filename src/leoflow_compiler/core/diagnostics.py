"""Findings, and the places that they point at."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from leoflow_shim.core.problems import Problem
from leoflow_shim.core.problems import Severity as Severity
from leoflow_shim.core.problems import Subject as Subject


class Span(NamedTuple):
    """A stretch of a file. The path is absolute; lines and columns count from 1, columns in characters."""

    file: str
    line: int = 1
    column: int = 1
    end_line: int = 1
    # Just past the last character.
    end_column: int = 1


class Note(NamedTuple):
    """Another place that a finding involves, such as the first use of a repeated id."""

    message: str
    span: Span


class Reach(NamedTuple):
    """How far a finding extends, once those with one cause have been made one."""

    dag_files: tuple[str, ...] = ()
    # How many DAGs those files define.
    dags: int = 0
    # The profiles that give it, and whether that is each of several.
    profiles: tuple[str, ...] = ()
    in_every_profile: bool = False
    # The findings that this one stands for, where they differ in place or message.
    others: tuple[Note, ...] = ()


@dataclass(frozen=True)
class Diagnostic(Problem):
    """A problem at its place in the user's text."""

    span: Span
    notes: tuple[Note, ...] = ()
    # Set only for a report.
    reach: Reach | None = None
    # Of a project's own rule, since the process that reports never loads one.
    explanation: str | None = None

    @property
    def file(self) -> str:
        return self.span.file

    @property
    def line(self) -> int:
        return self.span.line

    @property
    def column(self) -> int:
        return self.span.column


class UsageError(Exception):
    """A mistake in the command line or the configuration: exit status 2."""

    def __init__(self, message: str, diagnostics: tuple[Diagnostic, ...] = ()) -> None:
        super().__init__(message)
        self.diagnostics = diagnostics
