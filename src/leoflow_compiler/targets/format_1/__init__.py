"""dag.json format 1.0, which the Leoflow control plane runs. It holds less than the model does.

One pass both writes a document and lists what it couldn't write, so the two can't disagree.
"""

from __future__ import annotations

from leoflow_artifact.document import render
from leoflow_compiler.core.schema import validator
from leoflow_compiler.loading.outcome import BuiltDag
from leoflow_compiler.project.context import Context
from leoflow_compiler.targets.format_1.dag import dag_document
from leoflow_compiler.targets.format_1.refusals import Refusals


def emit(built: BuiltDag, context: Context) -> str:
    """Raises if anything is refused: `unsupported-by-target` would have been reported before."""
    refusals = Refusals()
    document = dag_document(built, context.config, refusals)
    if refusals.found:
        raise ValueError(f"format 1.0 can't hold {built.dag.dag_id}: {refusals.found}")
    validator("dag-1.0").validate(document)
    return render(document)
