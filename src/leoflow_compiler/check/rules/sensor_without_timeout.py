from __future__ import annotations

from collections.abc import Iterator

from leoflow_compiler.analysis.durations import spoken
from leoflow_compiler.analysis.sensors import sensors_of
from leoflow_compiler.check.per_place import once_per_place
from leoflow_compiler.check.rule import Rule
from leoflow_compiler.check.sensor_snippets import file_sensor
from leoflow_compiler.core.diagnostics import Diagnostic, Span
from leoflow_compiler.loading.outcome import BuiltDag
from leoflow_compiler.project.context import Context


def check_dag(built: BuiltDag, context: Context, done: set[Span]) -> Iterator[Diagnostic]:
    for sensor in sensors_of(built, context):
        wait = sensor.longest_wait()
        if sensor.ignores_timeout and wait is None:
            yield RULE.at(
                sensor.origin.span,
                f"{sensor.name} may never end: a deferred {sensor.origin.operator_name} ignores `timeout`",
                "add `execution_timeout=timedelta(hours=1)`, or as long as the wait may take",
            )
        elif sensor.keeps_default and wait and wait[1] == "timeout" and not sensor.ends_by_itself:
            yield RULE.at(
                sensor.origin.span,
                f"{sensor.name} has no `timeout`, so it may wait {spoken(wait[0])}",
                "add the seconds after which it should give up, as in `timeout=3600`",
            )


RULE = Rule(
    id="sensor-without-timeout",
    severity="warning",
    explanation="""
        A sensor keeps Airflow's default timeout of seven days. If what it waits for never comes, nothing
        fails and nobody is alerted for a week. Set `timeout`, on the sensor or in `default_args`.

        Sensors that wait for a time of day or a delay end by themselves, and aren't reported. Nor is one that
        `execution_timeout` stops; see `sensor-timeout-conflict`. A few sensors, such as Fivetran's and
        Dataflow's, heed only `execution_timeout` when they defer, so they need that instead.
    """,
    valid=[file_sensor("timeout=300"), file_sensor('mode="reschedule", timeout=timedelta(hours=2)')],
    invalid=[file_sensor(""), file_sensor('mode="reschedule"')],
    check_file=once_per_place(check_dag),
)
