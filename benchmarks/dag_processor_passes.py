"""Runs in Airflow's Python: its DAG processor, pausing after each pass to report what the pass took."""

import os
import sys
import time
from multiprocessing.connection import Connection

from airflow.dag_processing.manager import DagFileProcessorManager

PIPE = Connection(int(sys.argv[1]))
FILES = int(sys.argv[2])


def clocks() -> tuple[float, float]:
    """The wall clock, and the CPU time of this process and of the children that have ended."""
    return time.perf_counter(), sum(os.times()[:4])


class PausingManager(DagFileProcessorManager):
    def begin_pass(self) -> None:
        PIPE.recv()
        self.max_runs += 1
        self.began = clocks()

    def max_runs_reached(self) -> bool:
        """Airflow asks this at the end of each turn of its loop."""
        stats = self._file_stats.values()
        if len(stats) == FILES and all(stat.run_count == self.max_runs for stat in stats):
            took = [now - then for now, then in zip(clocks(), self.began, strict=True)]
            assert all(stat.num_dags == 1 and not stat.import_errors for stat in stats), self._file_stats
            PIPE.send(took)
            self.begin_pass()
        return False


if __name__ == "__main__":
    manager = PausingManager(max_runs=0)
    manager.begin_pass()
    manager.run()
