import itertools
import os
import signal
import sys

import pytest

from leoflow_compiler.pipeline.pool import Died, Pool, early_worker
from leoflow_compiler.pipeline.shares import Shares

ECHO = """
import json, os, sys
for line in sys.stdin:
    batch = json.loads(line)
    if "die" in batch:
        os.kill(os.getpid(), 9)
    facts = {"environment": dict(os.environ), "pid": os.getpid()}
    print(json.dumps([facts if request == "facts" else request for request in batch]), flush=True)
"""


def replies(requests, script=ECHO):
    with Pool([sys.executable, "-c", script]) as pool:
        return [reply for _, reply in sorted(pool.map(requests))]


def test_every_request_is_answered_whatever_its_size():
    requests = [*range(40), "x" * 1_000_000]
    assert replies(requests) == requests


def test_a_dead_worker_is_replaced():
    killed = Died(-signal.SIGKILL)
    assert replies([1, "die", "die", *range(60)]) == [1, killed, killed, *range(60)]


def test_a_worker_that_cannot_start_fails_each_request():
    assert replies([1, "x" * 1_000_000], "import os; os._exit(7)") == [Died(7), Died(7)]


def test_a_pool_takes_over_an_early_worker(monkeypatch):
    monkeypatch.setattr("leoflow_compiler.pipeline.pool.WORKER_COMMAND", [sys.executable, "-c", ECHO])
    with early_worker():
        assert replies([1], "import os; os._exit(7)") == [1]


def test_the_environment_is_scrubbed_and_no_worker_is_left(monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", "s3cret")
    (facts,) = replies(["facts"])
    assert "DB_PASSWORD" not in facts["environment"]
    assert (facts["environment"]["PYTHONHASHSEED"], facts["environment"]["TZ"]) == ("0", "UTC")
    with pytest.raises(ProcessLookupError):
        os.kill(facts["pid"], 0)


def test_each_worker_gets_a_stretch_of_neighbours():
    shares, taken = Shares(200, 2), {"a": [], "b": []}
    while shares:
        for worker, indexes in taken.items():
            indexes += shares.take(worker) if shares else []
    assert sorted(taken["a"] + taken["b"]) == list(range(200))
    for indexes in taken.values():
        assert sum(later != earlier + 1 for earlier, later in itertools.pairwise(indexes)) <= 3
