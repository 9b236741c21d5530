"""The names that Airflow 3.3 offers to templates and to a task's function."""

CONTEXT_KEYS = frozenset(
    {
        "conn",
        "var",
        "macros",
        "params",
        "dag",
        "dag_run",
        "run_id",
        "task",
        "ti",
        "task_instance",
        "test_mode",
    }
    | {"ds", "ds_nodash", "ts", "ts_nodash", "ts_nodash_with_tz", "logical_date"}
    | {"data_interval_start", "data_interval_end", "partition_key", "partition_date"}
    | {"prev_data_interval_start_success", "prev_data_interval_end_success"}
    | {"prev_start_date_success", "prev_end_date_success"}
    | {"inlets", "outlets", "inlet_events", "outlet_events", "triggering_asset_events"}
    | {
        "task_state_store",
        "asset_state_store",
        "task_instance_key_str",
        "task_reschedule_count",
        "try_number",
    }
    | {"expanded_ti_count", "map_index_template", "templates_dict", "exception", "reason"}
)

_NEW_IN_AIRFLOW_3 = frozenset(
    {"triggering_asset_events", "task_reschedule_count", "partition_key", "partition_date"}
    | {"task_state_store", "asset_state_store"}
)


def template_variables(airflow_version: int) -> frozenset[str]:
    """Less the names that Airflow declares but doesn't fill in, and those that only Airflow 2 has."""
    if airflow_version == 2:
        return CONTEXT_KEYS - _NEW_IN_AIRFLOW_3 - {"try_number"}
    return CONTEXT_KEYS - {"try_number", "test_mode"}
