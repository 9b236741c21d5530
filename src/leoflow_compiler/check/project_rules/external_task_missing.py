from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from leoflow_compiler.analysis.durations import spoken
from leoflow_compiler.analysis.known_ids import KnownIds
from leoflow_compiler.check.rule import DagSummary, ProjectSummary, Rule, Snippet
from leoflow_compiler.core.diagnostics import Diagnostic, Note, Span
from leoflow_compiler.project.config.model import Config
from leoflow_compiler.project.context import Context
from leoflow_shim.core.problems import extended
from leoflow_shim.core.suggest import suggestion

if TYPE_CHECKING:
    from leoflow_compiler.loading.outcome import BuiltDag


def summarize(built: BuiltDag, context: Context) -> dict[str, Any]:
    from leoflow_compiler.analysis.references import references_of

    return references_of(built)


def needs_project(dag: DagSummary, config: Config, thorough: bool) -> bool:
    return any(reference["dag_id"] != dag.dag_id for reference in dag.facts[RULE.id]["references"])


def check_project(project: ProjectSummary) -> Iterator[tuple[DagSummary, Diagnostic]]:
    by_id: dict[str, list[DagSummary]] = defaultdict(list)
    for dag in project.dags:
        by_id[dag.dag_id].append(dag)
    dated = {dag_id for dag in project.dags for dag_id in dag.facts[RULE.id]["dates_given_to"]}

    dag_ids = KnownIds(by_id)

    @cache
    def members(dag_id: str, kind: str) -> KnownIds:
        return KnownIds({name for target in by_id[dag_id] for name in target.facts[RULE.id][kind]})

    for dag in project.named:
        # A loop may have made thousands of tasks at one place, and a suggestion is slow to find.
        reported: set[Span] = set()
        for reference in dag.facts[RULE.id]["references"]:
            dag_id, span, task = (
                reference["dag_id"],
                Span(*reference["span"]),
                f"task `{reference['task_id']}`",
            )
            if dag_id not in by_id:
                if span not in reported and project.surely_lacks(dag_id):
                    reported.add(span)
                    help = dag_ids.did_you_mean(
                        dag_id, "correct the id; if that DAG lives elsewhere, ignore this rule"
                    )
                    yield (
                        dag,
                        RULE.at(span, f"{task} names the DAG `{dag_id}`, which the project lacks", help),
                    )
                continue
            targets = by_id[dag_id]
            if any(target.file in project.uncertain for target in targets):
                continue
            notes = [Note("the DAG that it names", targets[0].span)]
            for kind, name, written in reference["members"]:
                if name not in members(dag_id, kind).ids and (span := Span(*written)) not in reported:
                    reported.add(span)
                    message = f"{task} waits for the {kind} `{name}`, which DAG `{dag_id}` lacks"
                    yield dag, RULE.at(span, message, _nearest(name, kind, members(dag_id, kind)), notes)
            span = Span(*reference["shift_span"])
            if reference["shift"] is None or span in reported or not dated.isdisjoint({dag_id, None}):
                continue
            if why := _why_never(dag, targets, reference["shift"], project.config):
                reported.add(span)
                message = f"{task} waits for a run of `{dag_id}` that is never scheduled: {why[0]}"
                yield dag, RULE.at(span, message, why[1], notes)
            elif reference["every_run"] and (why := _why_not_always(dag, targets, reference["shift"])):
                reported.add(span)
                message = f"{task} waits for a run of `{dag_id}` that isn't scheduled {why[0]}"
                yield dag, RULE.at(span, message, why[1], notes)


def _nearest(name: str, kind: str, known: KnownIds) -> str:
    if prefixed := known.with_prefix(name):
        return extended(suggestion(name, prefixed[0]), after=" An id starts with that of its group")
    return known.did_you_mean(name, f"name one of that DAG's {kind}s, or none to wait for the whole run")


def _why_never(
    dag: DagSummary, targets: Sequence[DagSummary], shift: float, config: Config
) -> tuple[str, str] | None:
    """The reason and the help."""
    mine, others = dag.facts[RULE.id]["clock"], [target.facts[RULE.id] for target in targets]
    if mine is None:
        return None
    if config.airflow_version == 3 and all(other["by_assets"] for other in others):
        return (
            "the runs that assets start have no logical date",
            "schedule this DAG on an asset that the other one updates",
        )
    if any(other["clock"] is None or _can_meet(mine, other["clock"], shift) for other in others):
        return None
    sought = f"{spoken(abs(shift))} {'before' if shift > 0 else 'after'} " if shift else ""
    return (
        f"it looks for a logical date {sought or 'equal to '}its own, from {mine['text']}, "
        f"but that DAG's come from {others[0]['clock']['text']}",
        "set `execution_delta` to this DAG's logical date minus the other's, or give `execution_date_fn`",
    )


def _why_not_always(dag: DagSummary, targets: Sequence[DagSummary], shift: float) -> tuple[str, str] | None:
    """How often, and the help."""
    mine, other = dag.facts[RULE.id]["clock"], targets[0].facts[RULE.id]["clock"]
    if mine is None or other is None or len(targets) > 1:
        return None
    from leoflow_compiler.analysis.simulated_year import YEAR, Clock, misses_of

    clocks = [Clock(tuple(clock["crons"]), clock["zone"]) for clock in (mine, other)]
    misses = misses_of(clocks[0], clocks[1], shift + mine["lag"] - other["lag"])
    if misses is None:
        return None
    way_out = "give the two DAGs one time zone" if misses.by_clock_change else "align the two schedules"
    return (
        f"in {misses.missed} of its {misses.runs} runs in {YEAR}, first on {misses.first:%Y-%m-%d at %H:%M}",
        f"this DAG runs at {mine['text']} and that one at {other['text']}; {way_out}, "
        "or give `execution_date_fn`",
    )


def _can_meet(mine: Mapping[str, Any], other: Mapping[str, Any], shift: float) -> bool:
    from leoflow_compiler.analysis.schedules import can_meet

    earlier_by = shift + mine["lag"] - other["lag"]
    return any(
        can_meet(cron, mine["zone"], other_cron, other["zone"], earlier_by)
        for cron in mine["crons"]
        for other_cron in other["crons"]
    )


_REPORT = """
    from datetime import timedelta

    from airflow.providers.standard.sensors.external_task import ExternalTaskSensor
    from airflow.sdk import DAG

    with DAG("report", schedule="0 6 * * *"):
        ExternalTaskSensor(
            task_id="wait",
            external_dag_id="orders",
            external_task_id="load",
            execution_delta=timedelta(hours=2),
            timeout=600,
        )
"""
_FILES = {
    "orders.py": """
        from airflow.providers.standard.operators.empty import EmptyOperator
        from airflow.sdk import DAG

        with DAG("orders", schedule="0 4 * * *"):
            EmptyOperator(task_id="load")
    """
}

RULE = Rule(
    id="external-task-missing",
    severity="warning",
    explanation="""
        An ExternalTaskSensor or TriggerDagRunOperator names a DAG, task or task group that the project
        lacks, or a sensor looks for a logical date at which the other DAG never runs. The sensor then waits
        until it times out, and the trigger fails. Correct the id, or set `execution_delta` to the gap between
        the two schedules.

        A sensor may also miss only some of its runs: at weekends, or while daylight saving time moves one
        schedule and not the other. The year 2026 is simulated, and the finding says how many runs miss and
        which is the first. This isn't reported for a sensor that has `soft_fail` or follows a branch.

        A DAG counts as missing only if a leoflow.yaml or a git work tree bounds the project, and all of its
        DAG files load. Dates are compared between cron schedules, unless the sensor has an
        `execution_date_fn` or some task triggers the other DAG with a logical date.
    """,
    valid=[Snippet(_REPORT, files=_FILES)],
    invalid=[
        Snippet(_REPORT.replace('"orders"', '"order"'), files=_FILES),
        Snippet(_REPORT.replace('"load"', '"lode"'), files=_FILES),
        Snippet(_REPORT.replace("hours=2", "hours=1"), files=_FILES),
        Snippet(_REPORT, files={"orders.py": _FILES["orders.py"].replace("4 * * *", "4 * * 1-5")}),
    ],
    summarize=summarize,
    needs_project=needs_project,
    check_project=check_project,
)
