"""Looking at runs and their tasks, and starting another."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from leoflow_artifact.document import from_document
from leoflow_runner.core.records import REMOVED, SUCCESS, Instance, Run, described, instant, stamp
from leoflow_runner.process.channel import Message
from leoflow_runner.process.host import Later
from leoflow_runner.requests.base import RequestHandler, refused


class RunRequests(RequestHandler):
    def GetPrevSuccessfulDagRun(self, message: Message) -> Message:
        earlier = self._earlier(self._run.dag_id, self._run.logical_date)
        found = next((described(run) for run in earlier if run.state == SUCCESS), {})
        fields = ("data_interval_start", "data_interval_end", "start_date", "end_date")
        return {"type": "PrevSuccessfulDagRunResult", **{name: found.get(name) for name in fields}}

    def GetPreviousDagRun(self, message: Message) -> Message:
        earlier = self._earlier(message["dag_id"], message["logical_date"])
        found = next((described(run) for run in earlier if message.get("state") in (None, run.state)), None)
        return {"type": "PreviousDagRunResult", "dag_run": found}

    def _matching_runs(self, message: Message) -> Iterable[list[Run]]:
        """For each of Airflow's runs, those that stand for it here, newest first.

        Airflow has one run for a logical date, whereas a date can be run again here, whole or in part.
        """
        if message.get("run_ids") == [self._run.run_id] and message["dag_id"] == self._run.dag_id:
            return [[self._run]]
        dates = {instant(date) for date in message.get("logical_dates") or ()}
        groups: dict[object, list[Run]] = {}
        for run in self._database.runs(message["dag_id"]):
            if run.run_id not in (message.get("run_ids") or [run.run_id]):
                continue
            date = instant(run.logical_date)
            if not dates:
                groups[run.number] = [run]
            elif date in dates:
                groups.setdefault(date, []).append(run)
        return groups.values()

    def _chosen_runs(self, message: Message) -> Iterator[Run]:
        """A run of only some tasks says nothing about the DAG."""
        for runs in self._matching_runs(message):
            whole = [run for run in runs if run.selection is None]
            yield from whole[:1]

    def _chosen_instances(self, message: Message) -> Iterator[tuple[Run, Instance]]:
        for runs in self._matching_runs(message):
            task_ids = _chosen_tasks(runs[0], message)
            for instance in self._latest_instances(runs):
                if task_ids is not None and instance.task_id not in task_ids:
                    continue
                if message.get("map_index") in (None, instance.map_index):
                    yield runs[0], instance

    def _latest_instances(self, runs: list[Run]) -> Iterator[Instance]:
        """Those of the newest run. What it only copied counts if a run of this date really ran it."""
        newest = runs[0]
        instances = self._dag_run.instances() if newest is self._run else self._database.instances(newest)
        for instance in instances:
            if instance.state == REMOVED:
                continue
            if any(run.includes(instance.task_id, instance.map_index) for run in runs):
                yield instance
            else:
                yield Instance(instance.task_id, instance.map_index)

    def GetTICount(self, message: Message) -> Message:
        states = [instance.state or "null" for _, instance in self._chosen_instances(message)]
        return {
            "type": "TICount",
            "count": sum(state in (message.get("states") or [state]) for state in states),
        }

    def GetTaskStates(self, message: Message) -> Message:
        states: dict[str, dict[str, str | None]] = {}
        for run, instance in self._chosen_instances(message):
            key = instance.task_id if instance.map_index < 0 else f"{instance.task_id}_{instance.map_index}"
            states.setdefault(run.run_id, {})[key] = instance.state
        return {"type": "TaskStatesResult", "task_states": states}

    def GetStatesOfDate(self, message: Message) -> Message:
        """Our own, for native sensors: a run's state, and the states of each task's instances."""
        reply: Message = {"type": "StatesOfDate", "run_id": None, "state": None, "tasks": {}}
        for run in self._chosen_runs(message):
            reply["state"] = run.state
        for run, instance in self._chosen_instances(message):
            reply["run_id"] = run.run_id
            reply["tasks"].setdefault(instance.task_id, []).append(instance.state)
        return reply

    def ListInstances(self, message: Message) -> Message:
        """Our own, for Airflow 2's `get_task_instances`."""
        run = self._named_run(message) or self._run
        instances = []
        for instance in self._database.instances(run):
            instances.append(
                {
                    "dag_id": run.dag_id,
                    "run_id": run.run_id,
                    "task_id": instance.task_id,
                    "map_index": instance.map_index,
                    "state": instance.state,
                    "try_number": instance.tries,
                    "start_date": stamp(instance.started),
                    "end_date": stamp(instance.ended),
                }
            )
        return {"instances": instances}

    def GetDRCount(self, message: Message) -> Message:
        states = [run.state for run in self._chosen_runs(message)]
        return {
            "type": "DRCount",
            "count": sum(state in (message.get("states") or [state]) for state in states),
        }

    def GetDagRunState(self, message: Message) -> Message:
        run = self._named_run(message)
        return {"type": "DagRunStateResult", "state": run.state} if run else refused("there is no such run")

    def GetDagRun(self, message: Message) -> Message:
        run = self._named_run(message)
        return {"type": "DagRunResult", **described(run)} if run else refused("there is no such run")

    def GetDag(self, message: Message) -> Message:
        unknown = dict.fromkeys(
            ["bundle_name", "bundle_version", "relative_fileloc", "owners", "next_dagrun"]
        )
        return {"type": "DagResult", "dag_id": message["dag_id"], "is_paused": False, "tags": [], **unknown}

    def TriggerDagRun(self, message: Message) -> Later:
        return self._dag_run.request_run(self._instance, message)


def _chosen_tasks(run: Run, message: Message) -> set[str] | None:
    """The tasks that a request names, by id or by group. None if it asks about all."""
    task_ids = set(message.get("task_ids") or ())
    group_id = message.get("task_group_id")
    if not group_id:
        return task_ids or None
    dag = from_document(run.document)
    for task in dag.tasks:
        if any(group.group_id == group_id for group in dag.groups_of(task)):
            task_ids.add(task.task_id)
    return task_ids
