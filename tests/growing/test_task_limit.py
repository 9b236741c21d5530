"""A DAG within the limit on tasks meets no other limit, and one past it is told of that limit."""

import itertools
import resource
import signal
import sys

import pytest

from leoflow_compiler.loading.evaluate import child
from leoflow_compiler.loading.sandbox.process import Ended, ask_for_more_time, call_in_child
from leoflow_compiler.loading.sandbox.replies import encode

CHAIN = """
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG, chain

    with DAG("large"):
        chain(*[BashOperator(task_id=f"t{{n}}", bash_command="true") for n in range({})])
"""


def limits_after(tasks):
    signal.setitimer(signal.ITIMER_REAL, 1000)
    before, _ = resource.getrlimit(resource.RLIMIT_DATA)
    built = itertools.count(1)
    for _ in range(tasks):
        child._extend_limits(built)
    seconds, _ = signal.getitimer(signal.ITIMER_REAL)
    after, _ = resource.getrlimit(resource.RLIMIT_DATA)
    return encode((seconds, (after - before) >> 20))


@pytest.mark.parametrize(("tasks", "thousands"), [(999, 0), (100_000, 100), (150_000, 100)])
def test_tasks_earn_time_and_memory_up_to_their_limit(tasks, thousands):
    seconds, megabytes = call_in_child(lambda: limits_after(tasks), 600, 65536, None, [5] * thousands)
    assert 900 < seconds - 5 * thousands <= 1000
    assert megabytes == (40 * thousands if sys.platform == "linux" else 0)


def test_a_child_that_asks_for_more_time_than_there_is_is_ended():
    def work():
        ask_for_more_time()
        ask_for_more_time()
        return encode("done")

    assert call_in_child(work, 600, 65536, None, [5, 5]) == "done"
    assert isinstance(call_in_child(work, 600, 65536, None, [5]), Ended)


@pytest.mark.long
def test_the_limit_itself(project, leoflow):
    root = project({"at.py": CHAIN.format(100_000), "past.py": CHAIN.format(10**7)})
    [found] = leoflow("compile", "--format", "json").json["diagnostics"]
    assert (found["file"], found["message"]) == ("past.py", "this DAG has more than 100,000 tasks")
    assert (root / "build/large/dag.json").read_text().count('"task_id"') == 100_000
