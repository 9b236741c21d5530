from __future__ import annotations

from collections.abc import Iterator

from leoflow_compiler.analysis.durations import every, spoken
from leoflow_compiler.analysis.sensors import Sensor, sensors_of
from leoflow_compiler.check.per_place import once_per_place
from leoflow_compiler.check.rule import Rule
from leoflow_compiler.check.sensor_snippets import file_sensor
from leoflow_compiler.core.diagnostics import Diagnostic, Span
from leoflow_compiler.core.plurals import counted
from leoflow_compiler.loading.outcome import BuiltDag
from leoflow_compiler.project.context import Context


def check_dag(built: BuiltDag, context: Context, done: set[Span]) -> Iterator[Diagnostic]:
    for sensor in sensors_of(built, context):
        timeout, cap = sensor.timeout, sensor.task.execution_timeout_seconds
        if timeout is None or sensor.mode is None or sensor.ignores_timeout:
            continue
        if cap is not None and cap <= timeout and not sensor.ends_by_itself:
            if sensor.mode == "poke":
                yield from _cut_short(sensor, timeout, cap)
            elif sensor.mode == "reschedule":
                yield from _never_reached(sensor, timeout, cap)
        yield from _sleeps_past(sensor, timeout)


def _cut_short(sensor: Sensor, timeout: float, cap: float) -> Iterator[Diagnostic]:
    retries = sensor.task.retries
    effects = [f"it then waits anew, up to {counted(retries, 'more time')}"] if retries else []
    effects += ["it fails although it is set to skip"] if sensor.waiting.soft_fail else []
    if cap == timeout and not effects:
        return
    instead = (
        "in place of a `timeout`" if sensor.keeps_default else f"before its `timeout` of {spoken(timeout)}"
    )
    yield RULE.at(
        sensor.span_of("execution_timeout"),
        f"`execution_timeout` stops {sensor.name} after {spoken(cap)}, {instead}"
        + "".join(f"; {effect}" for effect in effects),
        "limit the wait with `timeout`, and make `execution_timeout` longer than that, or None",
    )


def _never_reached(sensor: Sensor, timeout: float, cap: float) -> Iterator[Diagnostic]:
    """A limit that all tasks share, or that is short enough to be meant for one poke, is in order."""
    shared = "execution_timeout" in sensor.waiting.from_default_args
    if shared or "execution_timeout_seconds" in sensor.task.configured or cap == timeout:
        return
    interval = sensor.waiting.poke_interval
    if sensor.keeps_default or (interval is not None and cap > interval):
        yield RULE.at(
            sensor.span_of("execution_timeout"),
            f"{sensor.name} waits up to {spoken(timeout)}, not {spoken(cap)}: "
            "in reschedule mode, `execution_timeout` limits each poke alone",
            f"to give up after {spoken(cap)}, write `timeout={cap:.12g}` in its place; "
            "to limit one poke, set `timeout` too, and keep this within `poke_interval`",
        )


def _sleeps_past(sensor: Sensor, timeout: float) -> Iterator[Diagnostic]:
    interval, given = sensor.waiting.poke_interval, "poke_interval" in sensor.task.args
    # Backoff never sleeps past the timeout, and a timeout of zero asks for a single poke.
    if interval is None or not 0 < timeout < interval or sensor.waiting.may_back_off:
        return
    if sensor.mode == "deferred" and not given:
        return
    result = (
        "it looks only once" if sensor.mode == "deferred" else f"it gives up only after {spoken(interval)}"
    )
    yield RULE.at(
        sensor.span_of("poke_interval" if given else "timeout"),
        f"{sensor.name} pokes {every(interval)}{'' if given else ' (the default)'}, "
        f"which is longer than its `timeout` of {spoken(timeout)}, so {result}",
        "make `poke_interval` shorter than `timeout`; both are in seconds",
    )


RULE = Rule(
    id="sensor-timeout-conflict",
    severity="warning",
    explanation="""
        A sensor's limits don't do what they seem to. `timeout` limits the whole wait: when it is over, the
        sensor fails with no retry, or is skipped under `soft_fail`. `execution_timeout` is no substitute:

        - In poke mode it fails the try, even under `soft_fail`, and each retry waits anew.
        - In reschedule mode it limits each poke alone, so it never ends the wait. It is taken to be meant so
          if it comes from `default_args`, or stands beside a `timeout` and is within `poke_interval`.

        `timeout` is looked at only after a poke, so with a longer `poke_interval` the sensor sleeps past it.
    """,
    valid=[
        file_sensor("timeout=300, execution_timeout=timedelta(minutes=10)"),
        file_sensor('mode="reschedule", timeout=3600, execution_timeout=timedelta(seconds=30)'),
    ],
    invalid=[
        file_sensor("execution_timeout=timedelta(minutes=5)"),
        file_sensor('mode="reschedule", execution_timeout=timedelta(hours=1)'),
        file_sensor("poke_interval=120, timeout=10"),
    ],
    check_file=once_per_place(check_dag),
)
