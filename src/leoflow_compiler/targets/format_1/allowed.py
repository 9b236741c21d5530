"""The allow-lists. A field or argument that isn't named here is refused unless it has its default."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import MISSING, fields

from leoflow_artifact.airflow.argument_groups import (
    DOCS,
)
from leoflow_artifact.model import Dag, Schedule, Task

# Each of these is written, or refused with its own message, by the module that translates the class.
TRANSLATED: dict[type, set[str]] = {
    Dag: {"dag_id", "source", "schedule", "description", "tags", "start_date", "end_date", "catchup"}
    | {"max_active_runs", "max_active_tasks", "options", "params", "image", "dag_version", "assumes"}
    | {"groups", "tasks"},
    Task: {"task_id", "type", "operator_class", "decorator", "mode", "depends_on", "trigger_rule", "retries"}
    | {"retry_delay_seconds", "execution_timeout_seconds", "pool", "pool_slots", "configured", "setup"}
    | {"teardown", "defers", "skips", "mapping", "args", "attributes", "params", "templated_fields"}
    | {"xcom_input", "dag_result"},
    Schedule: {"kind", "expression", "timezone", "data_intervals", "args"},
}
# These are left out, each for the reason given.
LEFT_OUT: dict[type, dict[str, str]] = {
    Dag: {
        "labels": "descriptive",
        "timezone": "a cron schedule has its own",
        "requires": "follows from the tasks",
        "dependencies": "the image supplies them",
        "migrated_from": "only a stored artifact has it",
        "pinned_requirements": "only a stored artifact has them",
        "deadlines": "follow from the option `deadline`",
        "dag_dependencies": "follow from the tasks and the schedule",
        "fingerprints": "the image holds the code",
        "import_roots": "the image supplies them",
        "packages": "the image supplies them",
    },
    Task: {
        "group": "descriptive, once the edges are between tasks",
        "provider": "the image supplies it",
        "from_source": "follows from the class, the values and `Detached.needs_dag_file`",
        "fingerprint": "the image holds the code",
        "presets": "follow from the class, whose constructor runs in the image",
        "subclass": "follows from the class",
        "on_failure_fail_dagrun": "only a teardown has it",
    },
    Schedule: {"partitioned": "only a custom schedule has it"},
}

DESCRIPTIVE_TASK_ARGUMENTS = frozenset(
    {*DOCS, "task_display_name", "owner", "logger_name"}
    | {"ui_color", "ui_fgcolor", "custom_operator_name", "show_return_value_in_logs"}
)
# Each acts only together with something that is refused, or that Airflow 3 no longer has.
INERT_TASK_ARGUMENTS = frozenset(
    {"email_on_failure", "email_on_retry", "ignore_first_depends_on_past", "map_index_template", "sla"}
    | {"multiple_outputs", "allow_nested_operators"}
)
DESCRIPTIVE_DAG_OPTIONS = frozenset({"dag_display_name", "doc_md", "owner_links"})

TRIGGER_RULES = (
    "all_success",
    "all_failed",
    "all_done",
    "one_success",
    "one_failed",
    "none_failed",
    "none_failed_min_one_success",
    "none_skipped",
    "always",
)
CONTEXT_KEYS = frozenset(
    {"ds", "ds_nodash", "ts", "ts_nodash", "ts_nodash_with_tz", "logical_date", "data_interval_start"}
    | {"data_interval_end", "run_id", "params", "dag", "dag_run", "task", "ti", "task_instance", "try_number"}
    | {"task_instance_key_str", "templates_dict", "macros", "var", "conn"}
)

_ALERTS = "use `alerts` in leoflow.yaml"
_POD = "remove it; `tasks.<id>.resources` and `tasks.<id>.execution` in leoflow.yaml size and place the pod"
_POOL = "remove it, and limit the task with a `pool`"
_PAST = "remove it; `max_active_runs=1` keeps runs from overlapping"
_WAYS_OUT = {
    **dict.fromkeys(["email", "deadline"], f"remove it, and {_ALERTS}"),
    **dict.fromkeys(["executor_config", "executor", "resources", "queue"], _POD),
    **dict.fromkeys(["max_active_tis_per_dag", "max_active_tis_per_dagrun"], _POOL),
    **dict.fromkeys(["depends_on_past", "wait_for_downstream"], _PAST),
    **dict.fromkeys(["inlets", "outlets"], "remove it, and have the reader wait for the data with a sensor"),
    **dict.fromkeys(
        ["pre_execute", "post_execute", "on_execute_callback", "on_success_callback", "output_processor"],
        "move that code into a `@task`",
    ),
    **dict.fromkeys(["user_defined_macros", "user_defined_filters"], "compute the value in a `@task`"),
    "on_failure_callback": f"move it into `default_args`, or {_ALERTS}",
    "dagrun_timeout": "give the tasks an `execution_timeout` instead",
    "end_date": "remove it, and pause the DAG on that day",
    "run_as_user": "remove it, and set the user in the image",
    "cwd": "start the command with `cd FOLDER &&`",
    "do_xcom_push": "remove it, and return nothing from the function",
    "skip_on_exit_code": "remove it, and exit with 0 where there is nothing to do",
    "template_searchpath": "name a folder of the project by way of `__file__`, so its files are inlined",
    "render_template_as_native_obj": "remove it, and pass a task's result as the argument itself",
}


def no_place_for(name: str) -> tuple[str, str]:
    """The problem and the way out, for an argument that no list names."""
    return f"`{name}` would have no effect", _WAYS_OUT.get(name, "remove it")


def unlisted_fields(held: Dag | Task | Schedule) -> Iterator[str]:
    """So that a field which the model gains is refused until somebody decides about it."""
    for spec in fields(held):
        if spec.name not in TRANSLATED[type(held)] and spec.name not in LEFT_OUT[type(held)]:
            default = spec.default if spec.default_factory is MISSING else spec.default_factory()
            if getattr(held, spec.name) != default:
                yield spec.name
