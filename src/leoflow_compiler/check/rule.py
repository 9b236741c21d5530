"""What a rule is, and what it gets to see."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from leoflow_compiler.core.diagnostics import Diagnostic, Note, Severity, Span, Subject
from leoflow_shim.core.rule_ids import DeclaredRuleId

if TYPE_CHECKING:
    from leoflow_compiler.loading.outcome import BuiltDag, Evaluation
    from leoflow_compiler.project.config.model import Config
    from leoflow_compiler.project.context import Context


@dataclass(frozen=True)
class Snippet:
    """A tiny project: dag.py, leoflow.yaml and other files by path. Common indentation is removed."""

    source: str
    config: str = ""
    files: Mapping[str, str] = field(default_factory=dict)


class DagSummary(NamedTuple):
    """All that rules across DAGs see of one, since a cache may hold it in the DAG's place."""

    dag_id: str
    # The DAG file; `span` may lie in a helper.
    file: str
    span: Span
    # The JSON that each rule's `summarize` gave, by the rule's id.
    facts: Mapping[str, Any]


class ProjectSummary(NamedTuple):
    """What rules across DAGs see. Only findings that count against a DAG in `named` are reported."""

    config: Config
    named: Sequence[DagSummary]
    # From the files that weren't given: all of them if a rule needs that, else those that may repeat an id.
    others: Sequence[DagSummary]
    # Files that may hold more DAGs or tasks than were seen: they didn't load, or loaded on an assumption.
    uncertain: frozenset[str]
    # For an id that none of these DAGs has: whether no file of the project can define it.
    surely_lacks: Callable[[str], bool]
    # The command is `check`, which may take longer to find more.
    thorough: bool

    @property
    def dags(self) -> list[DagSummary]:
        return sorted([*self.named, *self.others], key=lambda dag: dag.file)


@dataclass(frozen=True)
class Rule:
    """With no check function, it only describes a diagnostic that another stage raises."""

    id: str
    severity: Severity
    # Markdown: what it finds, why that matters, and the help.
    explanation: str
    # The tests compile each of these. Plain text is the source of dag.py.
    valid: Sequence[Snippet | str] = ()
    invalid: Sequence[Snippet | str] = ()
    # An error after which the artifact is still right. Warnings can always be ignored.
    ignorable: bool = False

    check_dag: Callable[[BuiltDag, Context], Iterable[Diagnostic]] | None = None
    check_file: Callable[[Evaluation, Context], Iterable[Diagnostic]] | None = None
    summarize: Callable[[BuiltDag, Context], Any] | None = None
    # Whether judging this DAG takes other files. The last argument is `ProjectSummary.thorough`.
    needs_project: Callable[[DagSummary, Config, bool], bool] | None = None
    # Gives each finding with the DAG that it counts against.
    check_project: Callable[[ProjectSummary], Iterable[tuple[DagSummary, Diagnostic]]] | None = None

    def at(
        self,
        span: Span,
        message: str,
        help: str,
        notes: Iterable[Note] = (),
        cause: str | None = None,
        subject: Subject | None = None,
    ) -> Diagnostic:
        rule = DeclaredRuleId(self.id)
        subjects = (subject,) if subject else ()
        return Diagnostic(
            rule, self.severity, message, help, span, tuple(notes), cause=cause, subjects=subjects
        )
