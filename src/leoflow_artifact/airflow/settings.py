"""The settings of Airflow that change what a DAG file builds, as `section.key`."""

# By the argument whose default each one gives.
DAG_SETTINGS = {
    "catchup": "scheduler.catchup_by_default",
    "max_active_runs": "core.max_active_runs_per_dag",
    "max_active_tasks": "core.max_active_tasks_per_dag",
    "max_consecutive_failed_dag_runs": "core.max_consecutive_failed_dag_runs_per_dag",
    "disable_bundle_versioning": "dag_processor.disable_bundle_versioning",
}
TASK_SETTINGS = {
    "retries": "core.default_task_retries",
    "retry_delay": "core.default_task_retry_delay",
    "execution_timeout": "core.default_task_execution_timeout",
    "weight_rule": "core.default_task_weight_rule",
    "owner": "operators.default_owner",
    "queue": "operators.default_queue",
    "email_on_failure": "email.default_email_on_failure",
    "email_on_retry": "email.default_email_on_retry",
}
SENSOR_TIMEOUT = "sensors.default_timeout"
DEFERRABLE = "operators.default_deferrable"
TIMEZONE = "core.default_timezone"
# In Airflow 3.3 this decides for timedelta schedules too.
DATA_INTERVALS = "scheduler.create_cron_data_intervals"
# It changes no DAG, but decides whether Airflow takes one whose task names an executor.
EXECUTORS = "core.executor"

ALL_SETTINGS = (
    *DAG_SETTINGS.values(),
    *TASK_SETTINGS.values(),
    SENSOR_TIMEOUT,
    DEFERRABLE,
    TIMEZONE,
    DATA_INTERVALS,
)
