"""What is reported about a DAG file: text for people, and data for the tools that act on it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from typing import Literal, NamedTuple, TypedDict

from leoflow_shim.core.rule_ids import RuleId

Severity = Literal["error", "warning"]
# Where a run-time value comes from.
SourceKind = Literal[
    "env",
    "variables",
    "config",
    "connections",
    "python",
    "files",
    "folder",
    "imports",
    "calls",
    "clock",
    "random",
    "host",
    "effect",
    "import",
]
# What a project may have to declare or map in leoflow.yaml.
NeedKind = Literal["package", "provider", "feature", "outside-path", "needed-module", "dbt-project"]
# A manifest that is missing or stale, and its dbt project.
ManifestKind = Literal["dbt-manifest", "dbt-folder"]
SpellingKind = Literal[
    "old-name", "old-module", "old-argument", "old-default", "ignored-argument", "old-trigger-rule"
]
# What a task's code or template takes from Airflow 2.
LeftoverKind = Literal[
    "old-context-key", "old-attribute", "old-variable", "database", "untargeted-pull", "pushing-task"
]
SubjectKind = SourceKind | NeedKind | ManifestKind | SpellingKind | LeftoverKind | Literal["unknown-keyword"]

_FIX_HINT = "; `leoflow fix` rewrites it"


class Subject(NamedTuple):
    """Something that a problem's text names, such as a Variable or an old argument."""

    kind: SubjectKind
    name: str


class Rename(NamedTuple):
    """A name as the author wrote it, and the one that was probably meant."""

    written: str
    meant: str


class Setting(NamedTuple):
    """Something to add to leoflow.yaml."""

    # From the top of the file, such as `("compile", "env", "STAGE")`.
    keys: tuple[str, ...]
    value: str
    # The last key holds a list, and the value is one of its items.
    is_item: bool = False


class Advice(str):
    """A help text that holds the edits which it proposes. The problem that is given it takes them over.

    So the code that words a help says once what it proposes, however far from there the problem is made.
    """

    renames: tuple[Rename, ...]
    settings: tuple[Setting, ...]

    def __new__(cls, text: str, renames: Iterable[Rename] = (), settings: Iterable[Setting] = ()) -> Advice:
        advice = super().__new__(cls, text)
        advice.renames, advice.settings = tuple(renames), tuple(settings)
        return advice


def extended(help: str, *, before: str = "", after: str = "") -> str:
    """With more words, and still with the edits that it proposes."""
    text = before + help + after
    return Advice(text, help.renames, help.settings) if isinstance(help, Advice) else text


@dataclass(frozen=True)
class Problem:
    """An error or a warning, apart from its place. Code reads its data, never `message` or `help`.

    The shim's `Finding` adds a place as CPython counts, and the compiler's `Diagnostic` one as editors do.
    """

    rule: RuleId
    severity: Severity
    message: str
    help: str
    _: KW_ONLY
    # The heading under which problems with one fix are counted together.
    cause: str | None = None
    subjects: tuple[Subject, ...] = ()
    # `help` was made by `with_fix_hint`.
    fixable: bool = False
    # What `help` proposes: any one of the renames, or all of the settings.
    renames: tuple[Rename, ...] = ()
    settings: tuple[Setting, ...] = ()

    def __post_init__(self) -> None:
        if isinstance(self.help, Advice):
            vars(self).update(help=str(self.help), renames=self.help.renames, settings=self.help.settings)

    def names(self, kind: SubjectKind) -> list[str]:
        return [subject.name for subject in self.subjects if subject.kind == kind]

    def is_about(self, name: str) -> bool:
        return any(subject.name == name for subject in self.subjects)

    @property
    def manual_help(self) -> str:
        """The help for when `leoflow fix` can't do it."""
        return self.help.removesuffix(_FIX_HINT)


def with_fix_hint(help: str) -> str:
    return help + _FIX_HINT


class Blame(TypedDict, total=False):
    cause: str
    subjects: tuple[Subject, ...]


def blame_package(package: str | None) -> Blame:
    """The details of a problem that comes of a package which isn't imported when compiling."""
    if package is None:
        return {}
    return {"cause": f"the package `{package}`", "subjects": (Subject("package", package),)}
