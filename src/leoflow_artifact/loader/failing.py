"""The tasks of a DAG that only its source could build, when that source is refused."""

from __future__ import annotations

from typing import Any

from leoflow_artifact.airflow.argument_groups import CALLBACKS
from leoflow_artifact.bundled import class_key
from leoflow_artifact.loader.deployed import Deployed
from leoflow_artifact.loader.stand_ins import stand_in_class
from leoflow_artifact.model import Task
from leoflow_artifact.rebuild.dag import Rebuilder


class FailingDag(Rebuilder):
    """Each task fails with the message."""

    def __init__(self, deployed: Deployed, message: str) -> None:
        self._deployed, self._message = deployed, message
        super().__init__(deployed.model, deployed.root)

    def _placeholder(self, task: Task, given: dict[str, Any]) -> Any:
        for name in task.args.keys() & set(CALLBACKS):
            given[name] = self._deployed.callback(task.task_id, name)
        return stand_in_class(task, self._deployed.plan["classes"][class_key(task)], self._message)(**given)
