"""The SQLite database that holds runs, task instances, XComs and logs."""

from __future__ import annotations

import contextlib
import fcntl
import json
import sqlite3
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

from leoflow_artifact.values import Json
from leoflow_runner.core.asset_events import AssetEvents
from leoflow_runner.core.errors import BadRequest, Refusal
from leoflow_runner.core.records import Instance, Run
from leoflow_runner.core.rows import INSTANCE_COLUMNS, RUN_COLUMNS, fields_of, row_of, run_from
from leoflow_runner.core.schema import FORMAT_VERSION, migrate
from leoflow_runner.core.sealing import Sealer

_RUN_PROGRESS = (
    *("started", "interval_start", "interval_end", "state", "ended", "error", "mark_success", "options"),
    *("document", "root", "clears"),
)
_LISTED_MATCHES = 5


class XCom(NamedTuple):
    task_id: str
    key: str
    map_index: int
    # As Airflow serialised it.
    value: Json
    # How many items it has, if a task is mapped over it.
    length: int | None = None
    # The key and the value with their secrets masked, if they hold any.
    masked: list[Json] | None = None

    @property
    def shown(self) -> list[Json]:
        """The key and the value, for output."""
        return self.masked or [self.key, self.value]

    def masked_by(self, mask: Callable[[Json], Json]) -> XCom:
        masked = mask(self.shown)
        if masked == self.shown:
            return self
        return self._replace(masked=masked)


class LogPart(NamedTuple):
    # Empty for the run's own log.
    task_id: str
    map_index: int
    try_number: int
    text: str


def _make_private(folder: Path) -> None:
    """XComs may hold anything. The folder itself may be the user's, so it is the files that are closed."""
    database = folder / "state.db"
    # Closing a descriptor would drop the locks of a connection that this process has open.
    if not database.exists():
        database.touch(mode=0o600)
    for file in folder.glob("state.db*"):
        # SQLite's side files go when another process closes it.
        with contextlib.suppress(FileNotFoundError):
            if file.stat().st_mode & 0o077:
                file.chmod(0o600)


class Database:
    """The stored runs of a project, which several processes may use at once.

    Outside `transaction`, each statement is committed at once, so a crash loses nothing and other runs
    needn't wait. Only the process that has claimed a run drives it.
    """

    def __init__(self, folder: Path | None) -> None:
        """With no folder, nothing is kept."""
        self._folder = folder
        self._locks: dict[int, IO[str]] = {}
        self._sealer = Sealer(folder)
        if folder:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            (folder / "locks").mkdir(mode=0o700, exist_ok=True)
            _make_private(folder)
            if folder.name == ".leoflow" and not (ignore := folder / ".gitignore").exists():
                ignore.write_text("*\n")
        self._db = sqlite3.connect(
            folder / "state.db" if folder else ":memory:", timeout=60, isolation_level=None
        )
        with self._lock_file("schema") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self._open()
        self.asset_events = AssetEvents(self._db)

    def _open(self) -> None:
        (version,) = self._db.execute("PRAGMA user_version").fetchone()
        if version > FORMAT_VERSION:
            raise Refusal(f"the state in {self._folder} has format {version}; a newer leoflow wrote it")
        if version == 0:
            self._db.execute("PRAGMA journal_mode = WAL").fetchall()
        if version < FORMAT_VERSION:
            self._db.create_function("seal", 1, self._sealer.seal)
            migrate(self._db, version)
        self._db.execute("PRAGMA synchronous = NORMAL")

    def close(self) -> None:
        self._db.close()
        for lock in self._locks.values():
            lock.close()

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        if self._db.in_transaction:
            yield
            return
        self._db.execute("BEGIN IMMEDIATE")
        with self._db:
            yield

    def _lock_file(self, name: object) -> IO[str]:
        return open(self._folder / "locks" / str(name), "a") if self._folder else tempfile.TemporaryFile("a")

    def claim(self, run: Run) -> None:
        """Held until it is released or this process ends, however it ends."""
        lock = self._locks[run.number] = self._lock_file(run.number)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise BadRequest(f"the run {run.run_id} is still going in another process") from None

    def release(self, run: Run) -> None:
        self._locks.pop(run.number).close()

    def is_claimed(self, run: Run) -> bool:
        with self._lock_file(run.number) as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
        return False

    def add_run(self, run: Run) -> None:
        columns = [name for name in RUN_COLUMNS if name != "number"]
        statement = f"INSERT INTO runs ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"
        run.number = self._db.execute(statement, row_of(run, columns)).lastrowid or 0

    def save_run(self, run: Run) -> None:
        assignments = ", ".join(f"{name} = ?" for name in _RUN_PROGRESS)
        self._db.execute(
            f"UPDATE runs SET {assignments} WHERE number = ?", [*row_of(run, _RUN_PROGRESS), run.number]
        )

    def delete_run(self, run: Run) -> None:
        with self.transaction():
            for table, column in (
                ("instances", "run"),
                ("xcoms", "run"),
                ("logs", "run"),
                ("asset_events", "run"),
                ("consumed_events", "run"),
                ("runs", "number"),
            ):
                self._db.execute(f"DELETE FROM {table} WHERE {column} = ?", [run.number])

    def runs(self, dag_id: str | None = None, run_id: str | None = None) -> Iterator[Run]:
        """Newest first."""
        rows = self._db.execute(
            f"SELECT {', '.join(RUN_COLUMNS)} FROM runs"
            " WHERE (:dag IS NULL OR dag_id = :dag) AND (:run IS NULL OR run_id = :run) ORDER BY number DESC",
            {"dag": dag_id, "run": run_id},
        )
        return map(run_from, rows.fetchall())

    def batch_of(self, run: Run) -> list[Run]:
        """The runs of its range of dates, earliest first."""
        statement = f"SELECT {', '.join(RUN_COLUMNS)} FROM runs WHERE batch = ? ORDER BY number"
        return list(map(run_from, self._db.execute(statement, [run.batch])))

    def find_run(self, run_id: str | None, dag_id: str | None) -> Run:
        """The latest that matches. Any part of an id will do, if only one has it. Raises BadRequest."""
        for run in self.runs(dag_id, run_id):
            return run
        statement = (
            "SELECT DISTINCT run_id FROM runs"
            " WHERE (:dag IS NULL OR dag_id = :dag) AND instr(run_id, :part) ORDER BY number DESC"
        )
        matches = [found for (found,) in self._db.execute(statement, {"dag": dag_id, "part": run_id or None})]
        if len(matches) == 1:
            return next(self.runs(dag_id, matches[0]))
        if matches:
            listed = "".join(f"\n  {match}" for match in matches[:_LISTED_MATCHES])
            raise BadRequest(f"{len(matches)} runs have `{run_id}` in their id; give more of it{listed}")
        missing = f"no run `{run_id}`" if run_id else "no run yet"
        if dag_id:
            missing += f" of `{dag_id}`"
        raise BadRequest(f"the state has {missing}; `leoflow runs` lists them")

    def save(self, run: Run, instance: Instance) -> None:
        values = row_of(instance, INSTANCE_COLUMNS)
        if instance.deferral is not None:
            values[INSTANCE_COLUMNS.index("deferral")] = self._sealer.seal(json.dumps(instance.deferral))
        marks = ", ".join("?" * len(INSTANCE_COLUMNS))
        statement = f"REPLACE INTO instances (run, {', '.join(INSTANCE_COLUMNS)}) VALUES (?, {marks})"
        self._db.execute(statement, [run.number, *values])

    def replace_instances(self, run: Run, task_id: str, instances: Iterable[Instance]) -> None:
        with self.transaction():
            self._db.execute("DELETE FROM instances WHERE run = ? AND task_id = ?", [run.number, task_id])
            for instance in instances:
                self.save(run, instance)

    def instances(self, run: Run, task_id: str | None = None) -> list[Instance]:
        where, values = self._matching(run, task_id=task_id)
        statement = (
            f"SELECT {', '.join(INSTANCE_COLUMNS)} FROM instances WHERE {where} ORDER BY task_id, map_index"
        )
        instances = []
        for row in self._db.execute(statement, values).fetchall():
            fields = fields_of(row, INSTANCE_COLUMNS)
            fields["abandoned"] = bool(fields["abandoned"])
            if fields["deferral"]:
                fields["deferral"] = json.loads(self._sealer.unseal(fields["deferral"]) or "null")
            instances.append(Instance(**fields))
        return instances

    def set_xcom(self, run: Run, xcom: XCom) -> None:
        masked = None if xcom.masked is None else json.dumps(xcom.masked)
        row = [
            run.number,
            xcom.task_id,
            xcom.key,
            xcom.map_index,
            json.dumps(xcom.value),
            xcom.length,
            masked,
        ]
        self._db.execute("REPLACE INTO xcoms VALUES (?, ?, ?, ?, ?, ?, ?)", row)

    def mask_xcoms(self, run: Run, mask: Callable[[Json], Json]) -> None:
        """Once more, for secrets that became known after a push."""
        statement = "UPDATE xcoms SET masked = ? WHERE run = ? AND task_id = ? AND key = ? AND map_index = ?"
        for xcom in self.xcoms(run):
            masked = xcom.masked_by(mask).masked
            if masked != xcom.masked:
                self._db.execute(statement, [json.dumps(masked), run.number, *xcom[:3]])

    def xcoms(
        self, run: Run, task_id: str | None = None, key: str | None = None, map_index: int | None = None
    ) -> list[XCom]:
        """By task and map index, then in the order in which they were pushed."""
        where, values = self._matching(run, task_id=task_id, key=key, map_index=map_index)
        rows = self._db.execute(
            f"SELECT task_id, key, map_index, value, length, masked FROM xcoms WHERE {where}"
            " ORDER BY task_id, map_index, rowid",
            values,
        )
        found = []
        for *address, value, length, masked in rows:
            xcom = XCom._make([*address, json.loads(value), length, json.loads(masked or "null")])
            found.append(xcom)
        return found

    def pushers(self, run: Run, key: str) -> list[tuple[str, int]]:
        """The task and map index of each XCom with this key, the latest first."""
        statement = "SELECT task_id, map_index FROM xcoms WHERE run = ? AND key = ? ORDER BY rowid DESC"
        return self._db.execute(statement, [run.number, key]).fetchall()

    def delete_xcoms(self, run: Run, task_id: str, map_index: int | None, key: str | None = None) -> None:
        where, values = self._matching(run, task_id=task_id, key=key, map_index=map_index)
        self._db.execute(f"DELETE FROM xcoms WHERE {where}", values)

    @staticmethod
    def _matching(run: Run, **columns: object) -> tuple[str, list[object]]:
        given = {"run": run.number} | {name: value for name, value in columns.items() if value is not None}
        return " AND ".join(f"{name} = ?" for name in given), list(given.values())

    def add_log(self, run: Run, part: LogPart) -> None:
        self._db.execute("INSERT INTO logs VALUES (?, ?, ?, ?, ?)", [run.number, *part])

    def logs(self, run: Run, task_id: str | None = None, skip: int = 0) -> list[LogPart]:
        """In the order of writing, without the first `skip`."""
        where, values = self._matching(run, task_id=task_id)
        rows = self._db.execute(
            f"SELECT task_id, map_index, try, text FROM logs WHERE {where} ORDER BY rowid LIMIT -1 OFFSET ?",
            [*values, skip],
        )
        return [LogPart(*row) for row in rows]

    def stored(self, scope: str) -> dict[str, Any]:
        """Variables that tasks set, and Airflow's state stores."""
        rows = self._db.execute("SELECT key, value FROM stored WHERE scope = ? ORDER BY key", [scope])
        return {key: json.loads(value) for key, value in rows}

    def store(self, scope: str, key: str, value: object) -> None:
        self._db.execute("REPLACE INTO stored VALUES (?, ?, ?)", [scope, key, json.dumps(value)])

    def unstore(self, scope: str, key: str | None) -> None:
        self._db.execute(
            "DELETE FROM stored WHERE scope = :scope AND (:key IS NULL OR key = :key)",
            {"scope": scope, "key": key},
        )
