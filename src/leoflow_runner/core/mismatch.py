"""The refusals of a source that is missing, doesn't load, or no longer matches its artifact."""

from __future__ import annotations

import os
import traceback
from collections.abc import Sequence

from leoflow_artifact import archives
from leoflow_artifact.assumes import pins_of_the_world
from leoflow_artifact.model import Dag
from leoflow_artifact.real.compare import Difference, describe
from leoflow_runner.core.errors import Refusal

_RECOMPILE = "compile it again, or run the DAG file itself"


def source_path(dag: Dag, root: str) -> str:
    if not archives.isfile(path := os.path.join(root, dag.source)):
        raise Refusal(
            f"`{dag.dag_id}` needs its source, and {path} isn't there; give the project's root with --project"
        )
    return path


def unloadable(path: str, error: BaseException) -> Refusal:
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == path]
    return Refusal(
        f"{f'{path}:{lines[-1]}' if lines else path} doesn't load: {type(error).__name__}: {error}"
    )


def _way_out(dag: Dag) -> str:
    if pins := pins_of_the_world(dag.assumes):
        return f"check that the pin of {' and '.join(pins)} in leoflow.yaml is still true, and compile again"
    return _RECOMPILE


def undefined(dag: Dag) -> Refusal:
    return Refusal(f"{dag.source} no longer defines `{dag.dag_id}`; {_way_out(dag)}")


def changed(dag: Dag, differences: Sequence[Difference]) -> Refusal:
    shown = "".join(f"\n  {describe(difference)}" for difference in differences[:5])
    return Refusal(f"{dag.source} no longer matches the artifact; {_way_out(dag)}{shown}")
