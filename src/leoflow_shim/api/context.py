"""The `with` blocks that are open."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from leoflow_shim.api.dag import DAG
    from leoflow_shim.api.group import TaskGroup


@dataclass
class OpenBlocks:
    """The `with DAG` and `with TaskGroup` blocks that are open, innermost last. New tasks join these."""

    dags: list[DAG] = field(default_factory=list)
    groups: list[TaskGroup] = field(default_factory=list)
    # Those whose `with` block has ended, which Airflow finds even if no variable holds them.
    registered: dict[int, DAG] = field(default_factory=dict)

    @property
    def dag(self) -> DAG | None:
        return self.dags[-1] if self.dags else None

    def group(self, dag: DAG | None = None) -> TaskGroup | None:
        if self.groups:
            return self.groups[-1]
        dag = dag or self.dag
        return dag.task_group if dag else None


scope = OpenBlocks()
