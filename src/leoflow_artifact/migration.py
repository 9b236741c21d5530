"""Brings the model of a format 2.0 file up to date."""

from __future__ import annotations

import re
from dataclasses import replace

from leoflow_artifact.dag_dependencies import dag_dependencies
from leoflow_artifact.model import Dag

_AFTER_THE_NAME = re.compile(r"[^\w.-].*", re.DOTALL)


def from_format_2_0(dag: Dag) -> Dag:
    """Its `dependencies` were all of the project's requirements. Fingerprints can't be made up for."""
    names = {_AFTER_THE_NAME.sub("", requirement) for requirement in dag.dependencies}
    return replace(
        dag,
        migrated_from="2.0",
        dependencies=tuple(sorted(names)),
        pinned_requirements=tuple(one for one in dag.dependencies if one not in names),
        dag_dependencies=dag_dependencies(dag, {}),
    )
