"""What a project's own rules import. See docs/own-rules.md."""

from leoflow_artifact.model import Dag, Task
from leoflow_compiler.check.rule import Rule, Snippet
from leoflow_compiler.core.diagnostics import Diagnostic, Note, Span
from leoflow_compiler.loading.outcome import BuiltDag, Evaluation
from leoflow_compiler.project.context import Context

__all__ = [
    "BuiltDag",
    "Context",
    "Dag",
    "Diagnostic",
    "Evaluation",
    "Note",
    "Rule",
    "Snippet",
    "Span",
    "Task",
]
