from __future__ import annotations

from collections.abc import Iterator

from leoflow_compiler.analysis.durations import every, spoken
from leoflow_compiler.analysis.schedules import cadence_of
from leoflow_compiler.analysis.sensors import sensors_of
from leoflow_compiler.check.per_place import once_per_place
from leoflow_compiler.check.rule import Rule
from leoflow_compiler.check.sensor_snippets import file_sensor
from leoflow_compiler.core.diagnostics import Diagnostic, Span
from leoflow_compiler.loading.outcome import BuiltDag
from leoflow_compiler.project.context import Context


def check_dag(built: BuiltDag, context: Context, done: set[Span]) -> Iterator[Diagnostic]:
    # A delay is meant to last as long as it does.
    sensors = [sensor for sensor in sensors_of(built, context) if not sensor.ends_by_itself]
    waits = [(sensor, *wait) for sensor in sensors if (wait := sensor.longest_wait())]
    if not waits or not (cadence := cadence_of(built.dag.schedule)):
        return
    interval, limit = cadence.interval, built.dag.max_active_runs
    pace = every(interval) if cadence.is_even else f"as little as {spoken(interval)} after the last"
    for sensor, seconds, name in waits:
        if seconds <= interval or (span := sensor.span_of(name)) in done:
            continue
        runs = min(cadence.runs_within(seconds), limit if type(limit) is int else 1)
        result = f"up to {runs} runs pile up" if runs > 1 else "later runs are held up"
        default = " (the default)" if sensor.keeps_default and name == "timeout" else ""
        yield RULE.at(
            span,
            f"{sensor.name} may wait {spoken(seconds)}{default}, but a run starts {pace}, so {result}",
            f"set `{name}` to at most {spoken(interval)}, so that it ends before the next run starts",
        )


RULE = Rule(
    id="sensor-outlives-schedule",
    severity="warning",
    explanation="""
        A sensor may wait longer than the time between two runs. While its source is late, each new run adds
        another waiting sensor, until `max_active_runs` is reached and the DAG stops starting runs.

        Keep `timeout` within the schedule's interval. For an uneven schedule, that is its shortest gap.
    """,
    valid=[
        file_sensor('mode="reschedule", timeout=3000', '"@hourly"'),
        file_sensor('mode="reschedule", timeout=7200'),
    ],
    invalid=[
        file_sensor('mode="reschedule", timeout=7200', '"@hourly"'),
        file_sensor('mode="reschedule", timeout=timedelta(days=2)', '"0 6 * * 1-5"'),
    ],
    check_file=once_per_place(check_dag),
)
