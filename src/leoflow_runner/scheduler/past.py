"""`depends_on_past` and `wait_for_downstream`, between the runs of a range of dates."""

from __future__ import annotations

from leoflow_artifact.model import Dag, Task
from leoflow_runner.core.database import Database
from leoflow_runner.core.records import RUNNING, SKIPPED, SUCCESS, Instance, Run


class Past:
    """The run for the date before. As in Airflow's backfill, the range's first run has none."""

    def __init__(self, database: Database, dag: Dag, previous: Run) -> None:
        self._database, self._dag, self._previous = database, dag, previous

    @property
    def is_settled(self) -> bool:
        return self._previous.state != RUNNING

    def obstacle(self, task: Task) -> str | None:
        """Why the task can't start yet, if it can't."""
        if task.args.get("wait_for_downstream") is True:
            setting, task_ids = "wait_for_downstream", [task.task_id, *self._dag.downstream[task.task_id]]
        elif task.args.get("depends_on_past") is True:
            setting, task_ids = "depends_on_past", [task.task_id]
        else:
            return None
        for task_id in task_ids:
            for instance in self._database.instances(self._previous, task_id):
                if self._previous.includes(task_id, instance.map_index) and not _went_well(instance):
                    return (
                        f"`{task.task_id}` has `{setting}`, "
                        f"and `{instance.name}` didn't succeed for {self._previous.logical_date}"
                    )
        return None


def _went_well(instance: Instance) -> bool:
    return instance.state in (SUCCESS, SKIPPED) and not instance.abandoned
