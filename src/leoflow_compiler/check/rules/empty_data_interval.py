from __future__ import annotations

from collections.abc import Iterator

from leoflow_artifact.model import Schedule
from leoflow_compiler.analysis.run_dates import DateRead, dates_read_by
from leoflow_compiler.check.per_place import once_per_place
from leoflow_compiler.check.rule import Rule
from leoflow_compiler.core.diagnostics import Diagnostic, Note, Span
from leoflow_compiler.loading.outcome import BuiltDag
from leoflow_compiler.project.context import Context

_HELP = {
    "cron": "schedule it with `CronDataIntervalTimetable(cron, timezone=...)`",
    "multi_cron": "give the timetable an `interval`",
    "delta": "schedule it with `DeltaDataIntervalTimetable(delta)`",
}


def check(built: BuiltDag, context: Context, done: set[Span]) -> Iterator[Diagnostic]:
    schedule = built.dag.schedule.time or built.dag.schedule
    if not _has_empty_intervals(schedule):
        return
    for task in built.dag.tasks:
        reads = [read for read in dates_read_by(built, task, context.config.root) if not read.only_logged]
        ends = [read for read in reads if read.key == "data_interval_end"]
        starts = [read for read in reads if _is_start(read)]
        if not starts or not ends or any(read.moved for read in (*starts, *ends)):
            continue
        start = starts[0]
        yield RULE.at(
            start.span,
            f"`{start.key}` and `data_interval_end` are the same moment under this schedule",
            f"{_HELP[schedule.kind]}, or compute the start from the end",
            [*start.notes, Note(f"the schedule of `{built.dag.dag_id}`", built.span_of("schedule"))],
        )


def _has_empty_intervals(schedule: Schedule) -> bool:
    return schedule.kind in _HELP and not schedule.data_intervals and "interval" not in schedule.args


def _is_start(read: DateRead) -> bool:
    return read.key == "data_interval_start" or (read.is_lower_bound and "data_interval" not in read.key)


def _scheduled(schedule: str) -> str:
    return f"""
        from airflow.providers.standard.operators.bash import BashOperator
        from airflow.sdk import DAG, CronDataIntervalTimetable

        with DAG("orders", schedule={schedule}):
            BashOperator(
                task_id="load",
                bash_command="load {{{{ data_interval_start }}}} {{{{ data_interval_end }}}}",
            )
    """


RULE = Rule(
    id="empty-data-interval",
    severity="warning",
    explanation="""
        A task reads both ends of its data interval, and the schedule makes them equal. In Airflow 3, a cron
        string or a timedelta gives each run a moment, not a period. A query between the two ends finds
        nothing, and the task succeeds.

        Use `CronDataIntervalTimetable` or `DeltaDataIntervalTimetable`. If your deployment sets
        `scheduler.create_cron_data_intervals`, pin it under `compile.config` in leoflow.yaml. A task that
        shifts one of the ends, or a function that only logs them, isn't reported.
    """,
    valid=[_scheduled('CronDataIntervalTimetable("@daily", timezone="UTC")')],
    invalid=[_scheduled('"@daily"')],
    check_file=once_per_place(check),
)
