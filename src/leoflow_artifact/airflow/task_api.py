"""What tasks meet of Airflow's API: keywords, and what needs the metadata database."""

# By the context's key for the object, or by the path that defines the class. Airflow 3.3's.
KEYWORDS = {
    "ti": {
        "xcom_pull": "task_ids dag_id key include_prior_dates map_indexes default run_id",
        "xcom_push": "key value",
        "get_dag": "dag_id",
        "get_dagrun_state": "dag_id run_id",
        "get_dr_count": "dag_id logical_dates run_ids states",
        "get_previous_dagrun": "state",
        "get_previous_ti": "state logical_date map_index",
        "get_task_states": "dag_id map_index task_ids task_group_id logical_dates run_ids",
        "get_ti_count": "dag_id map_index task_ids task_group_id logical_dates run_ids states",
        "get_template_context": "",
        "render_templates": "context jinja_env",
    },
    "dag": {"get_task": "task_id", "has_task": "task_id"},
    "airflow.sdk.definitions.variable.Variable": {
        "get": "key default deserialize_json",
        "set": "key value description serialize_json",
        "delete": "key",
        "keys": "prefix",
    },
    "airflow.models.variable.Variable": {
        "get": "key default_var deserialize_json team_name",
        "set": "key value description serialize_json team_name session",
        "setdefault": "key default description deserialize_json",
        "update": "key value serialize_json team_name session",
        "delete": "key team_name session",
    },
    "airflow.sdk.definitions.connection.Connection": {"get": "conn_id", "get_hook": "hook_params"},
    "airflow.sdk.bases.hook.BaseHook": {"get_connection": "conn_id", "get_hook": "conn_id hook_params"},
    "airflow.sdk.execution_time.xcom.XCom": {
        "get_one": "key dag_id task_id run_id map_index include_prior_dates",
        "get_all": "key dag_id task_id run_id include_prior_dates",
        "get_value": "ti_key key",
        "set": "key value dag_id task_id run_id map_index dag_result _mapped_length",
        "delete": "key task_id dag_id run_id map_index",
    },
}
# Airflow 2.11's.
KEYWORDS_IN_2 = {
    "ti": {
        "xcom_pull": "task_ids dag_id key include_prior_dates session map_indexes default",
        "xcom_push": "key value execution_date session",
    },
    "airflow.models.variable.Variable": {
        "get": "key default_var deserialize_json",
        "set": "key value description serialize_json session",
    },
}

# Any use of these opens a session.
SESSIONS = frozenset(
    {f"airflow.settings.{name}" for name in ("Session", "NonScopedSession", "AsyncSession", "engine")}
    | {f"airflow.utils.session.{name}" for name in ("create_session", "provide_session")}
    | {f"airflow.utils.db.{name}" for name in ("create_session", "provide_session", "merge_conn")}
    | {"airflow.models.taskinstance.clear_task_instances", "airflow.models.dag.get_last_dagrun"}
)
# So does a call of anything in these.
DATABASE_MODULES = ("airflow.api.common.", "airflow.api.client.")
# These stand for the database's rows, so calling them or their methods makes or needs a query.
MODELS = frozenset(
    f"airflow.models.{name}"
    for name in (
        "dagrun.DagRun",
        "taskinstance.TaskInstance",
        "dag.DagModel",
        "pool.Pool",
        "xcom.XComModel",
        "serialized_dag.SerializedDagModel",
        "renderedtifields.RenderedTaskInstanceFields",
        "dagcode.DagCode",
        "dag_version.DagVersion",
    )
)
METHODS_WITHOUT_QUERY = frozenset({"generate_run_id", "serialize_value", "deserialize_value"})


def keywords_of(owner: str, method: str, airflow_version: int) -> list[str] | None:
    """None if the method isn't listed."""
    table = KEYWORDS_IN_2 if airflow_version == 2 else KEYWORDS
    names = table.get(owner, {}).get(method)
    return None if names is None else names.split()
