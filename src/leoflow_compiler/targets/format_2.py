"""dag.json format 2.1, which holds the whole model."""

from __future__ import annotations

from leoflow_artifact.document import render, render_compactly, to_document
from leoflow_compiler.core.schema import validator
from leoflow_compiler.loading.outcome import BuiltDag
from leoflow_compiler.project.context import Context


def emit(built: BuiltDag, context: Context) -> str:
    """Raises if the schema refuses the document: a user's mistake would have been caught before."""
    document = to_document(built.dag)
    validator("dag").validate(document)
    return render_compactly(document) if context.config.is_migrating else render(document)
