from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache

from leoflow_artifact.airflow.airflow2 import table
from leoflow_compiler.check.per_place import once_per_place
from leoflow_compiler.check.rule import Rule
from leoflow_compiler.core.diagnostics import Diagnostic, Span
from leoflow_compiler.loading.outcome import BuiltDag
from leoflow_compiler.project.context import Context
from leoflow_shim.core.suggest import suggestion

_RENAMED = {"schedule_interval": "schedule", "timetable": "schedule", "concurrency": "max_active_tasks"}


def check(built: BuiltDag, context: Context, done: set[Span]) -> Iterator[Diagnostic]:
    unused = built.unused_defaults
    for key, span in unused.settings.items():
        message = f"`{key}` is a setting of the DAG, and has no effect in `default_args`"
        yield RULE.at(span, message, f"give it as `DAG({_RENAMED.get(key, key)}=...)`", cause=key)
    # An operator that the catalog lacks may take any name, so only the common ones are compared then.
    catalogued = all(origin.catalogued for origin in built.tasks.values())
    for key, span in unused.others.items():
        # Those of Airflow 2 have a rule of their own.
        if key in table.OPERATOR_ARGUMENTS:
            continue
        meant = _nearest(key, unused.common, 0.75) or (catalogued and _nearest(key, unused.accepted, 0.88))
        if meant:
            message = f"no task takes `{key}`, so it has no effect in `default_args`"
            yield RULE.at(span, message, suggestion(key, meant), cause=key)


@lru_cache(maxsize=1024)
def _nearest(key: str, names: frozenset[str], likeness: float) -> str | None:
    import difflib

    words = set(key.split("_"))
    # With a word more or less, as in `http_timeout`, it is rather another operator's argument.
    rivals = [name for name in names if not (words > set(name.split("_")) or words < set(name.split("_")))]
    return next(iter(difflib.get_close_matches(key.lower(), rivals, 1, likeness)), None)


def _with(arguments: str) -> str:
    return f"""
        from airflow.sdk import DAG, task

        @task
        def load(tags=None):
            print(tags)

        with DAG("orders", {arguments}):
            load()
    """


RULE = Rule(
    id="ignored-default-arg",
    severity="warning",
    explanation="""
        `default_args` holds a setting of the DAG, such as `catchup`, or a misspelling, such as `retrys`.
        Each task takes the keys that it knows, and Airflow drops the rest without a word.

        Move the setting to `DAG(...)`, or correct the key. Other keys that no task takes aren't reported,
        since one dict often serves DAGs with different operators.
    """,
    valid=[
        _with('max_active_runs=1, default_args={"retries": 2}'),
        _with('default_args={"aws_conn_id": "lake", "poke_interval": 30, "http_timeout": 5}'),
        _with('default_args={"tags": ["eu"]}'),
    ],
    invalid=[
        _with('default_args={"max_active_runs": 1, "retries": 2}'),
        _with('default_args={"retrys": 2}'),
        _with("default_args=dict(depend_on_past=True)"),
    ],
    check_file=once_per_place(check),
)
