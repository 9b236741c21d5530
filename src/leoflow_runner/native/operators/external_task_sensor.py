from __future__ import annotations

import datetime as dt
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from leoflow_runner.native import NeedsAirflow
from leoflow_runner.native.errors import airflow_error
from leoflow_runner.native.link import link
from leoflow_runner.native.waiting.sensor import SENSOR_DEFAULTS, Sensor, Wait, utc_moment
from leoflow_runner.process.channel import Message

if TYPE_CHECKING:
    import asyncio

_STATE_LISTS = ("allowed_states", "skipped_states", "failed_states")
_RUN_STATES = {"queued", "running", "success", "failed"}
_TASK_STATES = _RUN_STATES | {"skipped", "upstream_failed", "removed", "scheduled", "deferred", "restarting"}
_TASK_STATES |= {"up_for_retry", "up_for_reschedule"}
_GATHERING_SECONDS = 0.1
# By DAG, date and group, the question that is about to be put to the scheduler.
_questions: dict[tuple[str, str, str | None], asyncio.Task[Message]] = {}


def check(arguments: dict[str, Any]) -> None:
    one, several = arguments["external_task_id"], arguments["external_task_ids"] or None
    given = [value for value in (one, several, arguments["external_task_group_id"]) if value is not None]
    if len(given) > 1 or not isinstance(arguments["execution_delta"], dt.timedelta | None):
        raise NeedsAirflow("Airflow has to judge which tasks and which date it means")
    arguments["external_task_ids"] = several if one is None else [one]
    arguments["allowed_states"] = arguments["allowed_states"] or ["success"]
    states: list[Any] = []
    for name in _STATE_LISTS:
        if not isinstance(arguments[name], list | tuple | set | None):
            raise NeedsAirflow(f"its `{name}` is no list")
        states += arguments[name] or ()
    known = _TASK_STATES if any(given) else _RUN_STATES
    if len(known.intersection(map(str, states))) < len(states):
        raise NeedsAirflow("one of its states is unusual or repeated")


@dataclass
class _Sighting:
    """The other DAG's run of the date."""

    run_id: str | None
    # Of each instance of the named tasks or the group, or else of the run.
    states: list[str | None]
    # Without any, Airflow leaves the run out of its XCom.
    has_instances: bool


async def wait_for_external(wait: Wait) -> None:
    if not wait.arguments["deferrable"]:
        await wait.poke_until_done(_poke)
        return
    async with wait.deferred(wait.timeout or wait.execution_timeout or None):
        while not await _has_ended(wait, as_trigger=True):
            await wait.pause()


async def _poke(wait: Wait) -> bool:
    task_ids = wait.arguments["external_task_ids"] or ()
    if len(set(task_ids)) < len(task_ids):
        raise ValueError("`external_task_ids` has an id twice")
    return await _has_ended(wait, as_trigger=False)


async def _has_ended(wait: Wait, as_trigger: bool) -> bool:
    """Raises if it has ended in a state that fails or skips the sensor."""
    date = utc_moment(wait.run["logical_date"] or wait.run["run_after"])
    date -= wait.arguments["execution_delta"] or dt.timedelta(0)
    wait.log(f"Waiting for {_target(wait)} on {date.isoformat()}")
    seen = await _look(wait, date.isoformat())
    allowed, skipped, failed = (_share(wait, seen, name, as_trigger) for name in _STATE_LISTS)
    if not failed and not skipped and allowed != 1:
        return False
    wait.push("external_run_ids", [seen.run_id] if seen.has_instances else [])
    if failed:
        raise _failure(wait, as_trigger)
    if skipped:
        raise airflow_error("AirflowSkipException", f"{_target(wait)} reached one of the `skipped_states`")
    return True


def _share(wait: Wait, seen: _Sighting, name: str, as_trigger: bool) -> float:
    """How much of the target is in one of these states. Airflow's trigger rounds it down."""
    wanted = wait.arguments[name] or ()
    count = sum(state in wanted for state in seen.states)
    task_ids = wait.arguments["external_task_ids"]
    if not task_ids:
        return int(0 < count == len(seen.states))
    if as_trigger:
        return count // len(task_ids)
    return count / len(task_ids)


async def _look(wait: Wait, date: str) -> _Sighting:
    import asyncio

    group = wait.arguments["external_task_group_id"]
    question = (wait.arguments["external_dag_id"], date, group)
    if question not in _questions:
        _questions[question] = asyncio.create_task(_ask_soon(question))
    answer = await asyncio.shield(_questions[question])
    task_ids = wait.arguments["external_task_ids"]
    if not task_ids and not group:
        return _Sighting(answer["run_id"], [answer["state"]], bool(answer["tasks"]))
    states = []
    for task_id in set(task_ids or answer["tasks"]):
        states += answer["tasks"].get(task_id, ())
    return _Sighting(answer["run_id"], states, bool(states))


async def _ask_soon(question: tuple[str, str, str | None]) -> Message:
    """The sensors that poke meanwhile share the answer, so the scheduler's work doesn't grow with them."""
    import asyncio

    await asyncio.sleep(_GATHERING_SECONDS)
    del _questions[question]
    dag_id, date, group = question
    answer: Message = link.ask("GetStatesOfDate", dag_id=dag_id, logical_dates=[date], task_group_id=group)
    return answer


def _target(wait: Wait) -> str:
    dag = f"the DAG `{wait.arguments['external_dag_id']}`"
    if task_ids := wait.arguments["external_task_ids"]:
        names = ", ".join(f"`{task_id}`" for task_id in task_ids)
        return f"{names} of {dag}"
    if group := wait.arguments["external_task_group_id"]:
        return f"the group `{group}` of {dag}"
    return dag


def _failure(wait: Wait, as_trigger: bool) -> Exception:
    from leoflow_shim.core.exceptions import exception_at

    message = f"{_target(wait)} reached one of the `failed_states`"
    if wait.arguments["soft_fail"]:
        return airflow_error("AirflowSkipException", message)
    kind = "ExternalDagFailedError"
    if wait.arguments["external_task_ids"] and not as_trigger:
        kind = "ExternalTaskFailedError"
    elif wait.arguments["external_task_group_id"] and not as_trigger:
        kind = "ExternalTaskGroupFailedError"
    return exception_at(f"airflow.providers.standard.exceptions.{kind}")(message)


_TEMPLATED = ["external_dag_id", "external_task_id", "external_task_ids", "external_task_group_id"]
OPERATOR = Sensor(
    names=["airflow.providers.standard.sensors.external_task.ExternalTaskSensor"],
    wait=wait_for_external,
    defaults={
        **SENSOR_DEFAULTS,
        **dict.fromkeys([*_TEMPLATED, *_STATE_LISTS, "execution_delta"]),
        # Airflow 3 takes it, and checks nothing.
        "check_existence": False,
        "deferrable": False,
    },
    templated=_TEMPLATED,
    check=check,
)
