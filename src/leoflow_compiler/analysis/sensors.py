"""A DAG's sensors, as the rules about waiting see them. None always means a value that isn't known."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal, NamedTuple

from leoflow_artifact.model import Task
from leoflow_artifact.values import Json, duration_seconds
from leoflow_compiler.core.diagnostics import Span
from leoflow_compiler.loading.outcome import BuiltDag, TaskOrigin, Waiting
from leoflow_compiler.project.context import Context

FIVETRAN_SENSOR = "fivetran_provider_async.sensors.FivetranSensor"
_STANDARD = "airflow.providers.standard.sensors."
_TIME_DELTA = f"{_STANDARD}time_delta.TimeDeltaSensor"
# They wait for a time that is sure to come.
_CLOCKS = frozenset(
    _STANDARD + name
    for name in (
        "date_time.DateTimeSensor",
        "time.TimeSensor",
        "time_delta.TimeDeltaSensor",
        "time_delta.WaitSensor",
        "weekday.DayOfWeekSensor",
    )
)
# Arguments with which some providers' sensors give up by themselves.
_OWN_LIMITS = ("wait_timeout", "result_timeout")
# Amazon's sensors defer for this many looks.
_DEFERRED_LIMITS = ("max_retries", "max_attempts")
_GOOGLE = "airflow.providers.google.cloud.sensors."
# These don't hand `timeout` to their trigger. The first hand it `execution_timeout`, the others nothing.
_DEFER_BY_EXECUTION_TIMEOUT = frozenset(
    {
        FIVETRAN_SENSOR,
        *(f"{_GOOGLE}dataflow.DataflowJob{what}Sensor" for what in ("Status", "Metrics", "Messages")),
        f"{_GOOGLE}cloud_storage_transfer_service.CloudDataTransferServiceJobStatusSensor",
    }
)
_DEFER_WITHOUT_LIMIT = frozenset(
    {
        f"{_GOOGLE}dataflow.DataflowJobAutoScalingEventsSensor",
        "airflow.providers.amazon.aws.sensors.ec2.EC2InstanceStateSensor",
    }
)


class Sensor(NamedTuple):
    """One sensor task, with the settings that decide how long it waits."""

    task: Task
    origin: TaskOrigin
    waiting: Waiting
    mode: Literal["poke", "reschedule", "deferred"] | None
    timeout: float | None
    # Neither the author nor the class has set `timeout`.
    keeps_default: bool
    # It waits for the clock, or has a limit of its own.
    ends_by_itself: bool

    @property
    def name(self) -> str:
        return f"sensor `{self.task.task_id}`"

    @property
    def ignores_timeout(self) -> bool:
        return self.mode == "deferred" and not _DEFER_BY_EXECUTION_TIMEOUT.isdisjoint(self.origin.lineage)

    def longest_wait(self) -> tuple[float, str] | None:
        """The seconds that one try may wait, and the argument that says so."""
        cap = self.task.execution_timeout_seconds
        if self.ignores_timeout:
            return None if cap is None else (cap, "execution_timeout")
        if self.timeout is None or self.mode is None:
            return None
        limits = [(self.timeout, "timeout")]
        if _TIME_DELTA in self.origin.lineage:
            if (delta := duration_seconds(argument(self.task, "delta"))) is None:
                return None
            limits.append((delta, "delta"))
        elif self.ends_by_itself:
            return None
        if cap is not None and self.mode != "reschedule":
            # Each class decides for itself which of the two ends a deferral.
            if self.mode == "deferred" and self.keeps_default:
                return None
            limits.append((cap, "execution_timeout"))
        return min(limits)

    def span_of(self, name: str) -> Span:
        return self.origin.span_of(name)


def argument(task: Task, name: str) -> Json:
    return task.attributes.get(name, task.args.get(name))


def may_be_mapped_over(task: Task, name: str) -> bool:
    mapping = task.mapping
    return mapping is not None and not task.decorator and (mapping.kind != "expand" or name in mapping.over)


def sensors_of(built: BuiltDag, context: Context) -> Iterator[Sensor]:
    default = None
    for task in built.dag.tasks:
        origin = built.tasks[task.task_id]
        if (waiting := origin.waiting) is None:
            continue
        default = default or float(context.catalog.config_default("sensors", "default_timeout") or 0)
        unset = waiting.timeout == default and argument(task, "timeout") is None
        known = not (unset and _default_is_pinned(context))
        mode: Literal["poke", "reschedule", "deferred"] | None = task.mode if waiting.mode_known else None
        if task.defers:
            mode = "deferred"
            known = known and _DEFER_WITHOUT_LIMIT.isdisjoint(origin.lineage)
        timeout = waiting.timeout if known else None
        yield Sensor(
            task, origin, waiting, mode, timeout, unset and known, _ends_by_itself(task, origin, context)
        )


def _ends_by_itself(task: Task, origin: TaskOrigin, context: Context) -> bool:
    if not _CLOCKS.isdisjoint(origin.lineage) or any(
        argument(task, name) is not None for name in _OWN_LIMITS
    ):
        return True
    amazon = [path for path in origin.lineage if task.defers and path.startswith("airflow.providers.amazon.")]
    facts = context.catalog.operator(amazon[0]) if amazon else None
    return facts is not None and any(name in facts.parameters for name in _DEFERRED_LIMITS)


def _default_is_pinned(context: Context) -> bool:
    """The project says that its deployment has a default of its own."""
    names = (name for kind in ("config", "env") for name in context.config.compile.get(kind, ()))
    return any(
        name.lower().endswith(("sensors.default_timeout", "sensors__default_timeout")) for name in names
    )
