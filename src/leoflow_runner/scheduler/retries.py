"""When a failed task is tried again."""

from __future__ import annotations

import hashlib
import math

from leoflow_artifact.model import Task
from leoflow_artifact.values import duration_seconds
from leoflow_runner.core.records import Instance, Run

_LONGEST_WAIT = 24 * 3600


def last_retried_try(task: Task, instance: Instance, run: Run) -> int:
    """Airflow's `max_tries`: a try with a higher number isn't followed by another."""
    if run.options.no_retries:
        return instance.earlier_tries
    return instance.earlier_tries + task.retries


def retry_delay(task: Task, tries: int, seed: str) -> float:
    """With backoff, a wait between the next step and twice that, as in Airflow. `seed` fixes the jitter."""
    factor = task.args.get("retry_exponential_backoff")
    # Airflow 2 took only True, which meant doubling.
    if factor is True:
        factor = 2
    if not isinstance(factor, int | float) or factor <= 0 or factor == 1:
        return task.retry_delay_seconds
    grown = task.retry_delay_seconds * factor ** min(tries - 1, 64)
    step = max(math.ceil(min(grown, _LONGEST_WAIT)), 1)
    digest = hashlib.sha256(f"{seed} {tries}".encode()).digest()
    jitter = int.from_bytes(digest) % step
    own_limit = duration_seconds(task.args.get("max_retry_delay")) or _LONGEST_WAIT
    return min(step + jitter, own_limit, _LONGEST_WAIT)
