"""Where Airflow 2.11's rules differ from 3.3's. The catalog has the names and operators of each version."""

from __future__ import annotations

import datetime as dt

from leoflow_artifact.airflow import context_keys
from leoflow_artifact.airflow.airflow2 import table

# Both catalogs file the base classes under Airflow 3's paths.
BASE_CLASSES = {
    "airflow.models.baseoperator.BaseOperator": "airflow.sdk.bases.operator.BaseOperator",
    "airflow.sensors.base.BaseSensorOperator": "airflow.sdk.bases.sensor.BaseSensorOperator",
}

# The other modules of operators and sensors went to the standard provider under their own names.
MOVED_MODULES = {
    "airflow.operators.email": "airflow.providers.smtp.operators.smtp",
    "airflow.operators.generic_transfer": "airflow.providers.common.sql.operators.generic_transfer",
    "airflow.sensors.time_sensor": "airflow.providers.standard.sensors.time",
}
# Globals that a function sets as Airflow starts, so the catalog doesn't have them.
SET_AT_START = {"airflow.settings.Session", "airflow.settings.engine"}

# Arguments that Airflow 3 added, by the name of the class.
NEW_ARGUMENTS = {
    "DAG": {
        "allowed_run_types",
        "deadline",
        "disable_bundle_versioning",
        "fail_fast",
        "rerun_with_latest_version",
    },
    "BaseOperator": {"render_template_as_native_obj", "retry_policy"},
    "TaskGroup": {"doc_md", "group_display_name"},
    "Asset": {"access_control", "group", "name", "watchers"},
    "AssetAlias": {"group"},
    "CronTriggerTimetable": {"expression", "run_immediately"},
    "CronDataIntervalTimetable": {"expression"},
}
NEW_TRIGGER_RULES = {"all_done_min_one_success"}

_DAG_POSITIONS = (
    *("description", "schedule", "schedule_interval", "timetable", "start_date", "end_date", "full_filepath"),
    *("template_searchpath", "template_undefined", "user_defined_macros", "user_defined_filters"),
    *("default_args", "concurrency", "max_active_tasks", "max_active_runs"),
    *("max_consecutive_failed_dag_runs", "dagrun_timeout", "sla_miss_callback", "default_view"),
    *("orientation", "catchup", "on_success_callback", "on_failure_callback", "doc_md", "params"),
    *("access_control", "is_paused_upon_creation", "jinja_environment_kwargs"),
    *("render_template_as_native_obj", "tags", "owner_links", "auto_register", "fail_stop"),
    "dag_display_name",
)
# What may follow the first argument without a keyword, where Airflow 3 differs.
POSITIONS = {
    "DAG": _DAG_POSITIONS,
    "dag": _DAG_POSITIONS,
    "Asset": ("extra",),
    "CronTriggerTimetable": (),
    "Param": ("description",),
    "TaskGroup": (
        *("prefix_group_id", "parent_group", "dag", "default_args", "tooltip", "ui_color", "ui_fgcolor"),
        "add_suffix_on_collision",
    ),
}

DAG_DEFAULTS = {"catchup": True, "schedule": dt.timedelta(days=1)}
# At most one of these may be set, and it then needs a start date.
SCHEDULE_ARGUMENTS = ("schedule", "schedule_interval", "timetable")
DAG_CHOICES = {
    "default_view": ("grid", "graph", "duration", "gantt", "landing_times", "tree"),
    "orientation": ("LR", "TB", "RL", "BT"),
}
# Attributes of a DAG that are other names for those of Airflow 3.
DAG_ATTRIBUTES = {"concurrency": "max_active_tasks", "fail_stop": "fail_fast"}
# Those that Airflow 3 dropped, with their usual values, and those that only Airflow's own code can work out.
DAG_ATTRIBUTE_DEFAULTS = {"default_view": "grid", "orientation": "LR", "is_subdag": False, "parent_dag": None}
COMPUTED_DAG_ATTRIBUTES = {
    *("allow_future_exec_dates", "concurrency_reached", "filepath", "full_filepath", "is_paused"),
    *("last_loaded", "latest_execution_date", "normalized_schedule_interval", "pickle_id", "safe_dag_id"),
    *("schedule_interval", "subdags"),
    # Methods that change nothing in the DAG.
    *("date_range", "following_schedule", "get_active_runs", "get_concurrency_reached", "get_dagrun"),
    *("get_dagruns_between", "get_default_view", "get_is_active", "get_is_paused", "get_last_dagrun"),
    *("get_latest_execution_date", "get_num_active_runs", "get_run_dates", "get_task_instances"),
    *("get_tree_view", "is_fixed_time_schedule", "next_dagrun_info", "previous_schedule", "tree_view"),
}
# Airflow 2's DAG has none of these. A file may assign to one, to no effect.
NEW_DAG_ATTRIBUTES = {"schedule", *NEW_ARGUMENTS["DAG"]}
READ_ONLY_DAG_ATTRIBUTES = {"default_view", "filepath", "is_paused", "is_subdag", "subdags"}
# Actions in `access_control` that Airflow 2 renames.
OLD_ACTIONS = {"can_dag_read": "can_read", "can_dag_edit": "can_edit"}
SUBDAG_OPERATOR = "airflow.operators.subdag.SubDagOperator"

# Airflow 3 takes more types for these.
TYPES: dict[str, dict[str, type]] = {
    "BaseOperator": {"retry_exponential_backoff": bool},
    "DAG": {
        **dict.fromkeys(["auto_register", "catchup", "fail_stop", "is_paused_upon_creation"], bool),
        **dict.fromkeys(["dag_display_name", "description", "doc_md"], str),
        "render_template_as_native_obj": bool,
        "tags": list,
    },
}
# The fields that Airflow 2 checks as Airflow 3 does, when it loads or stores a DAG.
SHARED_CHECKS = {
    *("access_control", "event_dates", "interval", "label", "max_retry_delay", "max_wait", "owner"),
    *("resources", "schema", "tags", "timetable", "timezone", "weight_rule"),
}
SHARED_READ_ONLY = {
    *("downstream_list", "folder", "group_id", "is_root", "leaves", "node_id", "operator_class"),
    *("operator_name", "output", "roots", "task_ids", "task_type", "tasks", "upstream_list"),
}
MAX_URI = 3000

# Arguments from Airflow 1 that the table renames. Only a class with an ancestor under these paths takes them.
LINGERING_ARGUMENTS: dict[str, tuple[str, ...]] = {
    "provide_context": ("airflow.providers.standard.operators.python.", "airflow.operators.python."),
    "bigquery_conn_id": ("airflow.providers.google.",),
    "google_cloud_storage_conn_id": ("airflow.providers.google.",),
    "xcom_push": (),
}

_NEW_CONTEXT_KEYS = {
    "asset_state_store",
    "partition_date",
    "partition_key",
    "task_reschedule_count",
    "task_state_store",
    "triggering_asset_events",
}
CONTEXT_KEYS = (context_keys.CONTEXT_KEYS - _NEW_CONTEXT_KEYS).union(table.CONTEXT_KEYS)
