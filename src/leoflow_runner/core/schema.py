"""The state's tables, as the steps from each format version to the next."""

from __future__ import annotations

import sqlite3

_TO_1 = """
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
"""
_TO_2 = """
ALTER TABLE runs RENAME COLUMN only_task TO selection;
UPDATE runs SET selection = iif(selection IS NULL, 'null', json_object(selection, NULL));
ALTER TABLE runs ADD COLUMN options TEXT NOT NULL DEFAULT '{}';
ALTER TABLE runs ADD COLUMN run_type TEXT NOT NULL DEFAULT 'manual';
ALTER TABLE runs ADD COLUMN batch TEXT;
ALTER TABLE runs ADD COLUMN clears INTEGER NOT NULL DEFAULT 0;
ALTER TABLE instances ADD COLUMN earlier_tries INTEGER NOT NULL DEFAULT 0;
ALTER TABLE instances ADD COLUMN abandoned INTEGER NOT NULL DEFAULT 0;
UPDATE instances SET abandoned = 1
    WHERE state = 'skipped' AND (error LIKE 'stopped: %' OR (tries = 0 AND run IN (
    SELECT number FROM runs WHERE error IS NOT NULL
    OR (state = 'failed' AND json_extract(document, '$.options.fail_fast')))));
UPDATE instances SET deferral = iif(deferral = 'null', NULL, seal(deferral));
-- The key and the value with their secrets masked, if they hold any.
ALTER TABLE xcoms ADD COLUMN masked TEXT;
-- What a task's outlets announced, and the runs that this started. `aliases` and `extra` are JSON.
CREATE TABLE asset_events (
    number INTEGER PRIMARY KEY AUTOINCREMENT, run INTEGER, task_id TEXT, map_index INTEGER, name TEXT,
    uri TEXT, aliases TEXT, extra TEXT, partition_key TEXT, time REAL);
CREATE TABLE consumed_events (run INTEGER, event INTEGER, PRIMARY KEY (run, event));
"""
_STEPS = (_TO_1, _TO_2)
FORMAT_VERSION = len(_STEPS)


def migrate(connection: sqlite3.Connection, version: int) -> None:
    """From `version`, where 0 is an empty file, all or nothing. The connection has the function `seal`."""
    steps = "".join(_STEPS[version:])
    connection.executescript(f"BEGIN IMMEDIATE; {steps} PRAGMA user_version = {FORMAT_VERSION}; COMMIT")
    if version:
        # Else what is now encrypted would stay readable in the file's free pages.
        connection.execute("VACUUM")
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
