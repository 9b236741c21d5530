"""The names that Airflow 3.3 offers to templates and to a task's function."""

# Every task of a run with a logical date gets these, in Airflow 2 as well.
KEYS_IN_BOTH = frozenset(
    {"conn", "var", "macros", "params", "dag", "dag_run", "run_id", "test_mode"}
    | {"task", "ti", "task_instance", "task_instance_key_str", "map_index_template"}
    | {"ds", "ds_nodash", "ts", "ts_nodash", "ts_nodash_with_tz", "logical_date"}
    | {"data_interval_start", "data_interval_end", "prev_start_date_success", "prev_end_date_success"}
    | {"prev_data_interval_start_success", "prev_data_interval_end_success"}
    | {"inlets", "outlets", "inlet_events", "outlet_events"}
)
KEYS_SINCE_3 = frozenset(
    {"triggering_asset_events", "task_reschedule_count", "task_state_store"}
    | {"partition_key", "partition_date"}
)
# With those that only some tasks get, or that Airflow declares and doesn't fill in.
CONTEXT_KEYS = (
    KEYS_IN_BOTH
    | KEYS_SINCE_3
    | {"asset_state_store", "try_number", "expanded_ti_count", "templates_dict", "exception", "reason"}
)

# To a task in another interpreter. It gets the rest if Airflow is installed there.
KEYS_NEVER_SENT = frozenset(
    {"conn", "var", "ti", "task_instance", "inlet_events", "outlet_events"}
    | {"map_index_template", "task_state_store"}
)
KEYS_ALWAYS_SENT = frozenset(
    {"ds", "ds_nodash", "ts", "ts_nodash", "ts_nodash_with_tz", "run_id", "test_mode", "inlets", "outlets"}
)


def template_variables(airflow_version: int) -> frozenset[str]:
    """Less the names that Airflow declares but doesn't fill in, and those that only Airflow 2 has."""
    if airflow_version == 2:
        return CONTEXT_KEYS - KEYS_SINCE_3 - {"asset_state_store", "try_number"}
    return CONTEXT_KEYS - {"try_number", "test_mode"}
