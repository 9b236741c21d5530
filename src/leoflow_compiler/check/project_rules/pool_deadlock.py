from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from leoflow_compiler.analysis.durations import DAY, spoken
from leoflow_compiler.check.per_place import once_per_place
from leoflow_compiler.check.rule import DagSummary, ProjectSummary, Rule, Snippet
from leoflow_compiler.core.diagnostics import Diagnostic, Span
from leoflow_compiler.core.plurals import counted
from leoflow_compiler.project.config.model import Config
from leoflow_compiler.project.context import Context

if TYPE_CHECKING:
    from leoflow_compiler.analysis.held_slots import Holder, Poking
    from leoflow_compiler.loading.outcome import BuiltDag

_DEFAULT_POOL, _DEFAULT_SIZE = "default_pool", 128
_TERMS_SHOWN = 6
_RESCHEDULE = 'set `mode="reschedule"` on the sensors, which frees their slots between pokes'


class Load(NamedTuple):
    """What one DAG's sensors can hold of one pool."""

    slots: int
    arithmetic: str
    # Of one of the sensors.
    span: Sequence[Any]


def _poking(built: BuiltDag, context: Context) -> Poking:
    from leoflow_compiler.analysis.held_slots import Poking

    return Poking(built, context)


def _terms(slots_by_runs: Counter[int]) -> str:
    return " + ".join(
        counted(slots, "slot") + (f" × {runs} overlapping runs" if runs > 1 else "")  # noqa: RUF001
        for runs, slots in sorted(slots_by_runs.items())
    )


def _total(slots_by_runs: Counter[int], started: int) -> int:
    """The slots held once that many runs have started."""
    return sum(slots * min(runs, started) for runs, slots in slots_by_runs.items())


def check_dag(built: BuiltDag, context: Context, done: set[Span]) -> Iterator[Diagnostic]:
    """The DAG's own limit, which Airflow 2 counts over all runs and Airflow 3 for each."""
    from leoflow_compiler.analysis.held_slots import slots_by_runs
    from leoflow_compiler.analysis.schedules import cadence_of

    dag, poking, limit = built.dag, _poking(built, context), built.dag.max_active_tasks
    if not poking.holders or type(limit) is not int or limit < 1:
        return
    shared = context.config.airflow_version == 2
    holders = poking.holders if shared else [holder._replace(runs=1) for holder in poking.holders]
    holders = poking.together(holders, by_pool_slots=False)
    held = slots_by_runs(holders, sum(holder.instances for holder in holders), by_pool_slots=False)
    # A lone sensor under a limit of one only takes its turn, like any other task.
    if not held or _total(held, max(held)) < max(limit, 2):
        return
    started = next(count for count in range(1, max(held) + 1) if _total(held, count) >= limit)
    if started == 1:
        total = _total(held, 1)
        arithmetic = f"{counted(total, 'sensor')} in one run {'>' if total > limit else '='} {limit}"
    else:
        reached: Counter[int] = Counter()
        for runs, slots in held.items():
            reached[min(runs, started)] += slots
        arithmetic = f"{_terms(reached).replace('slot', 'sensor')} = {_total(held, started)}"
        if (cadence := cadence_of(dag.schedule)) and cadence.is_even:
            daily, late = cadence.interval == DAY, spoken(cadence.interval * (started - 1))
            arithmetic += f", on day {started} of waiting" if daily else f", after {late} of waiting"
    overlap = "; or shorten their `timeout`, so that runs don't overlap" if started > 1 else ""
    yield RULE.at(
        holders[0].sensor.origin.span,
        f"poking sensors can fill the limit of {counted(limit, 'active task')} "
        f"of DAG `{dag.dag_id}`: {arithmetic}",
        f"{_RESCHEDULE}{overlap}; or raise `max_active_tasks` above {_total(held, max(held))}",
    )


def summarize(built: BuiltDag, context: Context) -> dict[str, Load]:
    from leoflow_compiler.analysis.held_slots import slots_by_runs

    poking, limit = _poking(built, context), built.dag.max_active_tasks
    by_pool: dict[str, list[Holder]] = defaultdict(list)
    for holder in poking.holders if type(limit) is int else ():
        by_pool[holder.sensor.task.pool].append(holder)
    loads = {}
    for pool, holders in by_pool.items():
        together = poking.together(holders, by_pool_slots=True)
        if not (held := slots_by_runs(together, limit, by_pool_slots=True)):
            continue
        slots, arithmetic = _total(held, max(held)), _terms(held)
        if context.config.airflow_version == 2 and sum(one.instances * one.runs for one in together) > limit:
            slots = limit * min(one.sensor.task.pool_slots for one in together)
            arithmetic = f"{counted(slots, 'slot')} (all that `max_active_tasks` allows)"
        loads[pool] = Load(slots, arithmetic, together[0].sensor.origin.span)
    return loads


def _size(pool: str, config: Config) -> int:
    """Below one for a pool that can't be filled, or whose size isn't known."""
    return config.pools.get(pool, _DEFAULT_SIZE if pool == _DEFAULT_POOL else -1)


def needs_project(dag: DagSummary, config: Config, thorough: bool) -> bool:
    return any(_size(pool, config) > 0 and (thorough or pool in config.pools) for pool in dag.facts[RULE.id])


def check_project(project: ProjectSummary) -> Iterator[tuple[DagSummary, Diagnostic]]:
    by_pool: dict[str, list[tuple[DagSummary, Load]]] = defaultdict(list)
    for dag in project.dags:
        for pool, load in dag.facts[RULE.id].items():
            by_pool[pool].append((dag, Load(*load)))
    for pool, users in by_pool.items():
        # Of two DAGs with one id, Airflow runs one.
        loads = list({dag.dag_id: load for dag, load in users}.values())
        size, total = _size(pool, project.config), sum(load.slots for load in loads)
        if not 0 < size <= total:
            continue
        arithmetic = f"{_sum(loads)} = {total}"
        message = (
            f"poking sensors can fill the pool `{pool}`, which has {counted(size, 'slot')}: {arithmetic}"
        )
        resize = (
            "give the pool more slots" if pool in project.config.pools else "state its real size in `pools:`"
        )
        for dag, load in users:
            yield dag, RULE.at(Span(*load.span), message, f"{_RESCHEDULE}; or {resize}", cause=pool)


def _sum(loads: Sequence[Load]) -> str:
    alike = Counter((load.slots, load.arithmetic) for load in loads)
    ordered = sorted(alike.items(), key=lambda item: (-item[0][0] * item[1], item[0]))
    terms = [
        f"{counted(count, 'DAG')} × {f'({text})' if ' + ' in text else text}"  # noqa: RUF001
        for (_, text), count in ordered[:_TERMS_SHOWN]
    ]
    if rest := ordered[_TERMS_SHOWN:]:
        slots, dags = sum(slots * count for (slots, _), count in rest), sum(count for _, count in rest)
        terms.append(f"{counted(slots, 'slot')} in {counted(dags, 'other DAG')}")
    return " + ".join(terms)


_TEN_DAGS = """
    from airflow.providers.standard.sensors.filesystem import FileSensor
    from airflow.sdk import DAG

    for shop in range(10):
        with DAG(f"shop_{shop}"):
            for name in ("orders", "refunds"):
                FileSensor(task_id=name, filepath=f"{shop}/{name}.csv", pool="files", timeout=600)
"""
_DAILY = """
    from datetime import datetime

    from airflow import DAG
    from airflow.sensors.filesystem import FileSensor

    with DAG("orders", schedule="@daily", start_date=datetime(2025, 1, 1), max_active_tasks=12):
        for name in ("orders", "refunds", "stock"):
            FileSensor(task_id=name, filepath=f"{name}.csv")
"""

RULE = Rule(
    id="pool-deadlock",
    severity="warning",
    explanation="""
        A sensor in poke mode holds its slot for as long as it waits. When such sensors hold every slot of a
        pool, no other task in it starts, not even those that they wait for. Use `mode="reschedule"`.

        The rule adds up the sensors that can wait at once, over the project's DAGs and over runs that overlap
        because a timeout outlasts the schedule. It takes it that any two DAGs may run together. Sensors that
        follow one another, or lie on different alternatives of a branch, don't add up. Sizes come from
        `pools:` in leoflow.yaml. Without one, `default_pool` has 128 slots and any other pool is skipped.

        A DAG's `max_active_tasks` fills in the same way. Airflow 3 counts it for each run; under
        `airflow_version: 2`, all runs share it.
    """,
    valid=[
        Snippet(_TEN_DAGS.replace("timeout=600", 'mode="reschedule", timeout=600'), "pools: {files: 20}"),
        _DAILY,
    ],
    invalid=[Snippet(_TEN_DAGS, "pools: {files: 20}"), Snippet(_DAILY, "airflow_version: 2")],
    check_file=once_per_place(check_dag, whole_graph=True),
    summarize=summarize,
    needs_project=needs_project,
    check_project=check_project,
)
