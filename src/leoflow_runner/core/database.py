"""The SQLite database that holds runs, task instances, XComs and logs."""

from __future__ import annotations

import contextlib
import dataclasses
import fcntl
import json
import sqlite3
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

from leoflow_artifact.values import Json, is_unicode
from leoflow_runner.core.errors import BadRequest, Refusal
from leoflow_runner.core.records import Instance, Run

FORMAT_VERSION = 1
_SCHEMA = f"""
CREATE TABLE runs (
    number INTEGER PRIMARY KEY AUTOINCREMENT, dag_id TEXT NOT NULL, run_id TEXT NOT NULL, logical_date TEXT,
    run_after TEXT, conf TEXT, document TEXT, root TEXT, started REAL, interval_start TEXT, interval_end TEXT,
    state TEXT, ended REAL, error TEXT, only_task TEXT, mark_success TEXT, UNIQUE (dag_id, run_id));
CREATE TABLE instances (
    run INTEGER, task_id TEXT, map_index INTEGER, state TEXT, tries INTEGER, reschedules INTEGER,
    attempt TEXT, starts INTEGER, started REAL, ended REAL, due REAL, deferral TEXT, error TEXT, path TEXT,
    rendered TEXT, map_label TEXT, PRIMARY KEY (run, task_id, map_index));
CREATE TABLE xcoms (
    run INTEGER, task_id TEXT, key TEXT, map_index INTEGER, value TEXT, length INTEGER,
    PRIMARY KEY (run, task_id, key, map_index));
CREATE TABLE logs (run INTEGER, task_id TEXT, map_index INTEGER, try INTEGER, text TEXT);
CREATE INDEX logs_by_task ON logs (run, task_id);
CREATE TABLE stored (scope TEXT, key TEXT, value TEXT, PRIMARY KEY (scope, key));
PRAGMA user_version = {FORMAT_VERSION}
"""
_AS_JSON = frozenset({"conf", "document", "deferral", "rendered"})
_INSTANCE_COLUMNS = [spec.name for spec in dataclasses.fields(Instance)]
_RUN_COLUMNS = [spec.name for spec in dataclasses.fields(Run)]
_RUN_PROGRESS = ("interval_start", "interval_end", "state", "ended", "error", "mark_success")


class XCom(NamedTuple):
    task_id: str
    key: str
    map_index: int
    # As Airflow serialised it.
    value: Json
    # How many items it has, if a task is mapped over it.
    length: int | None = None


class LogPart(NamedTuple):
    # Empty for the run's own log.
    task_id: str
    map_index: int
    try_number: int
    text: str


def _stored(record: object, columns: Iterable[str]) -> list[Any]:
    return [(json.dumps if name in _AS_JSON else _to_column)(getattr(record, name)) for name in columns]


def _to_column(value: Any) -> Any:
    """SQLite's text is UTF-8, which a path needn't be."""
    return value.encode(errors="surrogatepass") if isinstance(value, str) and not is_unicode(value) else value


def _from_column(value: Any) -> Any:
    return value.decode(errors="surrogatepass") if isinstance(value, bytes) else value


def _loaded(row: Iterable[Any], columns: list[str]) -> dict[str, Any]:
    return {
        name: json.loads(value) if name in _AS_JSON else _from_column(value)
        for name, value in zip(columns, row, strict=True)
    }


class Database:
    """The stored runs of a project, which several processes may use at once.

    Outside `transaction`, each statement is committed at once, so a crash loses nothing and other runs
    needn't wait. Only the process that has claimed a run drives it.
    """

    def __init__(self, folder: Path | None) -> None:
        """With no folder, nothing is kept."""
        self._folder = folder
        self._locks: dict[int, IO[str]] = {}
        if folder:
            # XComs may hold anything, so the folder is private.
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            (folder / "locks").mkdir(exist_ok=True)
            if folder.name == ".leoflow" and not (ignore := folder / ".gitignore").exists():
                ignore.write_text("*\n")
        self._db = sqlite3.connect(
            folder / "state.db" if folder else ":memory:", timeout=60, isolation_level=None
        )
        with self._lock_file("schema") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self._open()

    def _open(self) -> None:
        (version,) = self._db.execute("PRAGMA user_version").fetchone()
        if version > FORMAT_VERSION:
            raise Refusal(f"the state in {self._folder} has format {version}; a newer leoflow wrote it")
        if version == 0:
            self._db.execute("PRAGMA journal_mode = WAL").fetchall()
            self._db.executescript(f"BEGIN; {_SCHEMA}; COMMIT")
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
        columns = [name for name in _RUN_COLUMNS if name != "number"]
        statement = f"INSERT INTO runs ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"
        run.number = self._db.execute(statement, _stored(run, columns)).lastrowid or 0

    def save_run(self, run: Run) -> None:
        assignments = ", ".join(f"{name} = ?" for name in _RUN_PROGRESS)
        self._db.execute(
            f"UPDATE runs SET {assignments} WHERE number = ?", [*_stored(run, _RUN_PROGRESS), run.number]
        )

    def delete_run(self, run: Run) -> None:
        with self.transaction():
            for table, column in (
                ("instances", "run"),
                ("xcoms", "run"),
                ("logs", "run"),
                ("runs", "number"),
            ):
                self._db.execute(f"DELETE FROM {table} WHERE {column} = ?", [run.number])

    def runs(self, dag_id: str | None = None, run_id: str | None = None) -> Iterator[Run]:
        """Newest first."""
        rows = self._db.execute(
            f"SELECT {', '.join(_RUN_COLUMNS)} FROM runs"
            " WHERE (:dag IS NULL OR dag_id = :dag) AND (:run IS NULL OR run_id = :run) ORDER BY number DESC",
            {"dag": dag_id, "run": run_id},
        )
        return (Run(**_loaded(row, _RUN_COLUMNS)) for row in rows.fetchall())

    def find_run(self, run_id: str | None, dag_id: str | None) -> Run:
        """The latest that matches. Raises BadRequest if none does."""
        for run in self.runs(dag_id, run_id):
            return run
        missing = f"no run `{run_id}`" if run_id else "no run yet"
        if dag_id:
            missing += f" of `{dag_id}`"
        raise BadRequest(f"the state has {missing}; `leoflow runs` lists them")

    def save(self, run: Run, instance: Instance) -> None:
        marks = ", ".join("?" * len(_INSTANCE_COLUMNS))
        statement = f"REPLACE INTO instances (run, {', '.join(_INSTANCE_COLUMNS)}) VALUES (?, {marks})"
        self._db.execute(statement, [run.number, *_stored(instance, _INSTANCE_COLUMNS)])

    def replace_instances(self, run: Run, task_id: str, instances: Iterable[Instance]) -> None:
        with self.transaction():
            self._db.execute("DELETE FROM instances WHERE run = ? AND task_id = ?", [run.number, task_id])
            for instance in instances:
                self.save(run, instance)

    def instances(self, run: Run) -> list[Instance]:
        statement = (
            f"SELECT {', '.join(_INSTANCE_COLUMNS)} FROM instances WHERE run = ? ORDER BY task_id, map_index"
        )
        return [
            Instance(**_loaded(row, _INSTANCE_COLUMNS)) for row in self._db.execute(statement, [run.number])
        ]

    def set_xcom(self, run: Run, xcom: XCom) -> None:
        self._db.execute(
            "REPLACE INTO xcoms VALUES (?, ?, ?, ?, ?, ?)",
            [run.number, *xcom._replace(value=json.dumps(xcom.value))],
        )

    def xcoms(
        self, run: Run, task_id: str | None = None, key: str | None = None, map_index: int | None = None
    ) -> list[XCom]:
        """By task and map index, then in the order in which they were pushed."""
        where, values = self._matching(run, task_id=task_id, key=key, map_index=map_index)
        rows = self._db.execute(
            f"SELECT task_id, key, map_index, value, length FROM xcoms WHERE {where}"
            " ORDER BY task_id, map_index, rowid",
            values,
        )
        return [XCom(*row)._replace(value=json.loads(row[3])) for row in rows]

    def pushers(self, run: Run, key: str) -> list[tuple[str, int]]:
        """The task and map index of each XCom with this key, the latest first."""
        statement = "SELECT task_id, map_index FROM xcoms WHERE run = ? AND key = ? ORDER BY rowid DESC"
        return self._db.execute(statement, [run.number, key]).fetchall()

    def delete_xcoms(self, run: Run, task_id: str, map_index: int, key: str | None = None) -> None:
        where, values = self._matching(run, task_id=task_id, key=key, map_index=map_index)
        self._db.execute(f"DELETE FROM xcoms WHERE {where}", values)

    @staticmethod
    def _matching(run: Run, **columns: object) -> tuple[str, list[object]]:
        given = {"run": run.number} | {name: value for name, value in columns.items() if value is not None}
        return " AND ".join(f"{name} = ?" for name in given), list(given.values())

    def add_log(self, run: Run, part: LogPart) -> None:
        self._db.execute("INSERT INTO logs VALUES (?, ?, ?, ?, ?)", [run.number, *part])

    def logs(self, run: Run, task_id: str | None = None) -> list[LogPart]:
        where, values = self._matching(run, task_id=task_id)
        rows = self._db.execute(
            f"SELECT task_id, map_index, try, text FROM logs WHERE {where} ORDER BY rowid", values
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
