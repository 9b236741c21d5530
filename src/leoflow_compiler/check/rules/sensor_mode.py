from __future__ import annotations

from collections.abc import Iterator

from leoflow_compiler.analysis.durations import MINUTE, every, spoken
from leoflow_compiler.analysis.sensors import Sensor, sensors_of
from leoflow_compiler.check.per_place import once_per_place
from leoflow_compiler.check.rule import Rule
from leoflow_compiler.check.sensor_snippets import file_sensor
from leoflow_compiler.core.diagnostics import Diagnostic, Span
from leoflow_compiler.loading.outcome import BuiltDag
from leoflow_compiler.project.context import Context

_LONGEST_POKING = 10 * MINUTE


def check_dag(built: BuiltDag, context: Context, done: set[Span]) -> Iterator[Diagnostic]:
    for sensor in sensors_of(built, context):
        # With backoff, the pokes soon thin out.
        interval = None if sensor.waiting.may_back_off else sensor.waiting.poke_interval
        if sensor.mode == "poke" and not sensor.waiting.poke_only:
            yield from _long_poking(sensor)
        elif sensor.mode == "reschedule" and interval is not None and interval < MINUTE:
            yield RULE.at(
                sensor.span_of("poke_interval"),
                f"{sensor.name} is rescheduled {every(interval)}, and each poke starts a new process",
                'set `poke_interval` to 60 or more; or, for a wait of a few minutes, use `mode="poke"`',
            )


def _long_poking(sensor: Sensor) -> Iterator[Diagnostic]:
    wait, interval = sensor.longest_wait(), sensor.waiting.poke_interval
    if wait is None or wait[0] <= _LONGEST_POKING:
        return
    if not (sensor.keeps_default and wait[1] == "timeout"):
        how_long = f"for up to {spoken(wait[0])}"
    elif interval is not None and interval >= _LONGEST_POKING / 2:
        how_long = f"while it sleeps {spoken(interval)} between pokes"
    else:
        return
    slower = " and `poke_interval=60`" if interval is not None and interval < MINUTE else ""
    # In reschedule mode, `execution_timeout` would no longer end the wait.
    limit = ", with `timeout` as its limit" if wait[1] == "execution_timeout" else ""
    yield RULE.at(
        sensor.span_of("mode"),
        f"{sensor.name} holds a worker slot {how_long}",
        f'set `mode="reschedule"`{slower}{limit}, which frees the slot between pokes',
    )


RULE = Rule(
    id="sensor-mode",
    severity="warning",
    explanation="""
        A sensor's mode doesn't suit its wait. In poke mode, the default, it holds a worker and a pool slot
        even while it sleeps. That is reported when it is set to wait over ten minutes, or keeps the default
        timeout and sleeps five minutes or more between pokes. Use `mode="reschedule"`, or defer it.

        In reschedule mode, each poke goes through the scheduler and starts a process. That is reported when
        it happens more than once a minute, with no `exponential_backoff`.
    """,
    valid=[
        file_sensor("poke_interval=10, timeout=300"),
        file_sensor('mode="reschedule", poke_interval=300, timeout=7200'),
    ],
    invalid=[file_sensor("timeout=7200"), file_sensor('mode="reschedule", poke_interval=5, timeout=7200')],
    check_file=once_per_place(check_dag),
)
