"""State of format 1, with what the released sample lacks: a run of one task, and a waiting trigger."""

import json
import shutil
import sqlite3
import stat
from contextlib import closing
from pathlib import Path

from leoflow_runner.core.database import Database
from leoflow_runner.core.records import RunOptions

RELEASED = Path(__file__).parent.parent / "released/run/state.db"
DEFERRAL = {"trigger": "a.B", "trigger_kwargs": {"password": "hunter-two"}, "method": "done", "kwargs": {}}


def test_a_partial_run_and_a_trigger_are_carried_over(tmp_path):
    file = Path(shutil.copyfile(RELEASED, tmp_path / "state.db"))
    with closing(sqlite3.connect(file)) as old, old:
        assert old.execute("PRAGMA user_version").fetchone() == (1,)
        old.execute("UPDATE runs SET only_task = 'poll'")
        old.execute(
            "UPDATE instances SET state = 'deferred', deferral = ? WHERE task_id = 'poll'",
            [json.dumps(DEFERRAL)],
        )

    with closing(Database(tmp_path)) as database:
        (run,) = database.runs()
        assert (run.selection, run.options, run.run_type) == ({"poll": None}, RunOptions(), "manual")
        instances = {instance.task_id: instance for instance in database.instances(run)}
        assert (instances["poll"].deferral, instances["load"].deferral) == (DEFERRAL, None)
        database.save(run, instances["poll"])
        for stored in tmp_path.glob("state.*"):
            assert b"hunter-two" not in stored.read_bytes()
            assert stat.S_IMODE(stored.stat().st_mode) == 0o600
