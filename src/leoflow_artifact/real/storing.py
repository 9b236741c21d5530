"""What Airflow's DAG processor does after it has loaded a file: serialize, store and read back."""

from __future__ import annotations

import datetime as dt
import functools
import importlib
import inspect
import os
import sqlite3
import traceback
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any
from unittest import mock

from leoflow_artifact.real.versions import airflow_release, defined_in

_BUNDLE = "dags-folder"


def storing_error(dags: Iterable[Any]) -> str | None:
    """The traceback with which Airflow fails to store the DAGs of one file or to read them back, or None.

    Each call gets an empty database in memory. The one that Airflow is configured with is never used.
    The file that defines the DAGs must exist, since Airflow stores its text.
    """
    dags = list(dags)
    if not dags:
        return None
    with _database().emptied() as session:
        try:
            errors = _store_in_2(dags, session) if airflow_release() < (3, 0) else _store_in_3(dags, session)
            if errors:
                return errors[0].strip()
            session.commit()
            session.expunge_all()
            _read_back(session)
        except Exception:
            return traceback.format_exc().strip()
    return None


def database_for_loading() -> AbstractContextManager[object]:
    """Airflow 2 queries its database as a file loads: for a dataset's alias, a pool or a Variable."""
    return _database().emptied() if airflow_release() < (3, 0) else nullcontext()


def warm_up() -> None:
    """Call this before forking: the first DAG to be stored costs a second of imports and SQL compilation."""
    dag_class = defined_in("DAG", "airflow.sdk", "airflow.models.dag")
    operator_class = defined_in("BaseOperator", "airflow.sdk", "airflow.models.baseoperator")
    dag = dag_class("warm_up", schedule="@daily", start_date=dt.datetime(2024, 1, 1), tags=["tag"])
    operator_class(task_id="task", dag=dag)
    if error := storing_error([dag]):
        raise RuntimeError(error)


class _Database:
    """Airflow's tables in SQLite's memory, so that a forked process has a copy of its own."""

    def __init__(self) -> None:
        import sqlalchemy
        from airflow.models import import_all_models
        from airflow.models.base import Base

        import_all_models()
        if airflow_release() < (3, 0):
            # Its tables refer to the table of users.
            importlib.import_module("airflow.providers.fab.auth_manager.models")
        self._connection = sqlite3.connect(":memory:")
        self._engine = sqlalchemy.create_engine(
            "sqlite://", creator=lambda: self._connection, poolclass=sqlalchemy.pool.StaticPool, future=True
        )
        Base.metadata.create_all(self._engine)
        self._empty = sqlite3.connect(":memory:")
        self._connection.backup(self._empty)

    @contextmanager
    def emptied(self) -> Iterator[Any]:
        """A session. While it lasts, those that Airflow opens by itself come here too."""
        from airflow import settings
        from sqlalchemy.orm import scoped_session, sessionmaker

        self._empty.backup(self._connection)
        maker = sessionmaker(self._engine, autoflush=False, expire_on_commit=False)
        sessions = scoped_session(maker)
        replaced = {"engine": self._engine, "Session": sessions, "NonScopedSession": maker}
        with mock.patch.multiple(settings, create=True, **replaced), maker() as session:
            try:
                yield session
            finally:
                sessions.remove()


@functools.cache
def _database() -> _Database:
    return _Database()


def _store_in_2(dags: list[Any], session: Any) -> list[str]:
    from airflow.models.dagbag import DagBag

    # Which roles exist is the deployment's matter.
    with mock.patch.object(DagBag, "_sync_perm_for_dag"):
        errors = DagBag._sync_to_db({dag.dag_id: dag for dag in dags}, session=session)
    return list(errors.values())


def _store_in_3(dags: list[Any], session: Any) -> list[str]:
    from airflow.dag_processing import collection
    from airflow.models.dagbundle import DagBundleModel
    from airflow.serialization import serialized_objects

    for dag in dags:
        # 3.0 can't store a DAG without this, which its processor always sets.
        dag.relative_fileloc = dag.relative_fileloc or os.path.basename(dag.fileloc)
    serializer = getattr(serialized_objects, "DagSerialization", None) or serialized_objects.SerializedDAG
    serialized = [serialized_objects.LazyDeserializedDAG(data=serializer.to_dict(dag)) for dag in dags]
    session.add(DagBundleModel(name=_BUNDLE))
    session.flush()

    errors: dict[object, str] = {}
    update = collection.update_dag_parsing_results_in_db
    arguments = {"dags": serialized, "import_errors": errors, "warnings": set(), "session": session}
    if "parse_duration" in inspect.signature(update).parameters:
        arguments["parse_duration"] = None
    # Which roles exist is the deployment's matter.
    with mock.patch.object(collection, "_sync_dag_perms"):
        update(bundle_name=_BUNDLE, bundle_version=None, **arguments)
    return list(errors.values())


def _read_back(session: Any) -> None:
    from airflow.models.serialized_dag import SerializedDagModel

    for row in session.query(SerializedDagModel).all():
        # A cycle between groups shows only when they are put in order.
        for group in row.dag.task_group.get_task_group_dict().values():
            group.topological_sort()
