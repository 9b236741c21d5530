"""Airflow's trigger rules, as a function of how the upstream task instances have ended so far."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from leoflow_runner.core.records import (
    FAILED,
    FINISHED,
    SCHEDULED,
    SKIPPED,
    SUCCESS,
    UPSTREAM_FAILED,
    Instance,
)


@dataclass
class Tally:
    """How many instances there are, and how those that have finished ended."""

    total: int = 0
    # The finished ones, by state.
    states: Counter[str] = field(default_factory=Counter)

    @staticmethod
    def of(instances: Iterable[Instance]) -> Tally:
        total = 0
        finished: Counter[str] = Counter()
        for instance in instances:
            total += 1
            if instance.state and instance.state in FINISHED:
                finished[instance.state] += 1
        return Tally(total, finished)

    @property
    def done(self) -> bool:
        return self.states.total() >= self.total


def verdict(rule: str, upstream: Tally, setups: Tally) -> str | None:
    """The state to take: `scheduled`, or one that ends the task. None means that it is too early to say.

    `setups` tallies those of the upstream instances that are setups.
    """
    if not upstream.total:
        return SCHEDULED
    succeeded, skipped = upstream.states[SUCCESS], upstream.states[SKIPPED]
    broken = upstream.states[FAILED] + upstream.states[UPSTREAM_FAILED]
    done, all_skipped = upstream.done, skipped == upstream.total
    # The first condition that holds decides.
    outcomes: dict[str, list[tuple[object, str]]] = {
        "all_success": [(broken, UPSTREAM_FAILED), (skipped, SKIPPED), (done, SCHEDULED)],
        "all_failed": [(succeeded or skipped, SKIPPED), (done, SCHEDULED)],
        "all_done": [(done, SCHEDULED)],
        "all_skipped": [(succeeded or broken, SKIPPED), (done, SCHEDULED)],
        "all_done_min_one_success": [
            (skipped, SKIPPED),
            (done and succeeded, SCHEDULED),
            (done, UPSTREAM_FAILED),
        ],
        "all_done_setup_success": [
            (done and (not setups.total or setups.states[SUCCESS]), SCHEDULED),
            (done and setups.states[SKIPPED] >= setups.total, SKIPPED),
            (done, UPSTREAM_FAILED),
        ],
        "one_success": [(succeeded, SCHEDULED), (all_skipped, SKIPPED), (done, UPSTREAM_FAILED)],
        "one_failed": [(broken, SCHEDULED), (done, SKIPPED)],
        "one_done": [(succeeded or upstream.states[FAILED], SCHEDULED), (done, SKIPPED)],
        "none_failed": [(broken, UPSTREAM_FAILED), (done, SCHEDULED)],
        "none_failed_min_one_success": [(broken, UPSTREAM_FAILED), (all_skipped, SKIPPED), (done, SCHEDULED)],
        "none_skipped": [(skipped, SKIPPED), (done, SCHEDULED)],
        "always": [(True, SCHEDULED)],
    }
    for holds, state in outcomes[rule]:
        if holds:
            return state
    return None
