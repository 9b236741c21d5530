"""What compiling gives. A file's result goes to JSON and back whole."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from leoflow_compiler.check.rule import DagSummary
from leoflow_compiler.core.diagnostics import Diagnostic, Note, Span, Subject
from leoflow_compiler.project.config.model import Config
from leoflow_shim.core.problems import Rename, Setting


class Artifact(NamedTuple):
    dag_id: str
    # The DAG file; `span`, where the DAG is made, may lie in a helper.
    file: str
    span: Span
    # The whole of dag.json, already validated.
    text: str


class Exposure(NamedTuple):
    """What a DAG file has seen that may be secret."""

    # The names of pins from files that its shape needed, and the paths of the data files that it read.
    pins: Sequence[str] = ()
    files: Sequence[str] = ()
    # What it made of them that is public by design, such as ids.
    public: Sequence[str] = ()


@dataclass(frozen=True)
class FileResult:
    file: str
    diagnostics: tuple[Diagnostic, ...] = ()
    # Every DAG that was built, even in a file with errors.
    dags: tuple[DagSummary, ...] = ()
    # Empty when the file has errors.
    artifacts: tuple[Artifact, ...] = ()
    # The file and the helpers that it loaded.
    modules: tuple[str, ...] = ()
    # Every path that the result depends on, after how: "read", "excerpt", "list", "stat" or "resolve".
    # What git ignores rests on its own files ("git"), and on what a work tree tracks anyway ("forced").
    inputs: tuple[tuple[str, str], ...] = ()
    exposure: Exposure = field(default_factory=Exposure)
    # False if `dags` or `recipes` may hold a secret.
    cacheable: bool = True
    # Its code may have learnt where the checkout lies, so the result holds only there.
    knows_its_place: bool = False
    # By DAG, if the options ask for them: see `analysis/ingredients.py`.
    recipes: Mapping[str, Any] = field(default_factory=dict)
    # Whether it has a spelling that Airflow 3 no longer takes, even if that finding is ignored.
    is_for_airflow2: bool = False
    # For `fix`: the file, line and column of each function that a task or a DAG's callback reaches.
    task_functions: tuple[tuple[str, int, int], ...] = ()
    # Why the file was loaded without the sandbox, unless the user chose that.
    unconfined: str | None = None
    # For each DAG, if the options ask for them: see `analysis/outlines.py`.
    outlines: tuple[Any, ...] = ()

    @property
    def failed(self) -> bool:
        return has_errors(self.diagnostics)

    def adding(self, diagnostics: Sequence[Diagnostic]) -> FileResult:
        artifacts = () if has_errors(diagnostics) else self.artifacts
        return replace(self, diagnostics=(*self.diagnostics, *diagnostics), artifacts=artifacts)

    def to_json(self) -> dict[str, Any]:
        return {**vars(self), "diagnostics": [vars(diagnostic) for diagnostic in self.diagnostics]}

    @staticmethod
    def from_json(held: Mapping[str, Any]) -> FileResult:
        return FileResult(
            file=held["file"],
            diagnostics=tuple(map(diagnostic_from_json, held["diagnostics"])),
            dags=tuple(
                DagSummary(name, file, Span(*span), facts) for name, file, span, facts in held["dags"]
            ),
            artifacts=tuple(
                Artifact(name, file, Span(*span), text) for name, file, span, text in held["artifacts"]
            ),
            modules=tuple(held["modules"]),
            inputs=tuple((access, path) for access, path in held["inputs"]),
            exposure=Exposure(*map(tuple, held["exposure"])),
            cacheable=held["cacheable"],
            knows_its_place=held["knows_its_place"],
            recipes=held["recipes"],
            outlines=tuple(held["outlines"]),
            unconfined=held["unconfined"],
            is_for_airflow2=held["is_for_airflow2"],
            task_functions=tuple(map(tuple, held["task_functions"])),
        )


@dataclass(frozen=True)
class Compilation:
    # Sorted by path.
    files: tuple[FileResult, ...]
    # The settings that applied to each Python file, by its path.
    configs: Mapping[str, Config]
    unreadable_folders: tuple[str, ...] = ()
    # By a baseline. These aren't reported, but an error among them still keeps its file from compiling.
    accepted: frozenset[Diagnostic] = frozenset()
    # Those that it was compiled with: one, or several once compilations are merged.
    profiles: tuple[str, ...] = ()
    # After merging, the profiles that gave each finding.
    found_in: Mapping[Diagnostic, Sequence[str]] = field(default_factory=dict)

    @property
    def profile(self) -> str | None:
        """Of a compilation that wasn't merged."""
        return next(iter(self.profiles), None)

    @property
    def diagnostics(self) -> list[Diagnostic]:
        found = (diagnostic for result in self.files for diagnostic in result.diagnostics)
        return in_order(diagnostic for diagnostic in found if diagnostic not in self.accepted)

    @property
    def artifacts(self) -> list[Artifact]:
        return [artifact for result in self.files for artifact in result.artifacts]

    @property
    def failed(self) -> bool:
        return any(result.failed for result in self.files)

    @property
    def files_without_dag(self) -> list[str]:
        return [result.file for result in self.files if not result.dags and not result.failed]


def has_errors(diagnostics: Iterable[Diagnostic]) -> bool:
    return any(diagnostic.severity == "error" for diagnostic in diagnostics)


def in_order(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    """By place, and each once: a helper's finding comes from every file that loads it."""
    return sorted(dict.fromkeys(diagnostics), key=lambda found: (found.file, found.line, found.column))


def diagnostic_from_json(held: Mapping[str, Any]) -> Diagnostic:
    notes = tuple(Note(message, Span(*span)) for message, span in held["notes"])
    subjects = tuple(Subject(*subject) for subject in held["subjects"])
    renames = tuple(Rename(*rename) for rename in held["renames"])
    settings = tuple(Setting(tuple(keys), value, is_item) for keys, value, is_item in held["settings"])
    records = {"notes": notes, "subjects": subjects, "renames": renames, "settings": settings}
    return Diagnostic(**{**held, "span": Span(*held["span"]), **records})
