"""Airflow 2 spellings that Airflow 3 rejects, and what each became.

The compiler, `leoflow fix` and the runner all read this one table. Spellings that Airflow 3 still loads
aren't here: the catalog has them, from Airflow's own source.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from leoflow_artifact.airflow.airflow2 import contrib


class Move(NamedTuple):
    to: str
    renamed: Mapping[str, str] = {}
    # Given unless the author did, since the old class behaved so by default.
    added: Mapping[str, object] = {}
    # Arguments that became keys of one dict argument.
    gathered: Mapping[str, tuple[str, ...]] = {}


_PROVIDERS = "airflow.providers"
_STANDARD = f"{_PROVIDERS}.standard"
_GOOGLE = f"{_PROVIDERS}.google.cloud"
_AWS = f"{_PROVIDERS}.amazon.aws"
_KUBERNETES = f"{_PROVIDERS}.cncf.kubernetes"
_SQL = f"{_PROVIDERS}.common.sql.operators.sql"

# None: the argument has no effect any more, and is dropped.
DAG_ARGUMENTS: dict[str, str | None] = {
    "schedule_interval": "schedule",
    "timetable": "schedule",
    "concurrency": "max_active_tasks",
    "fail_stop": "fail_fast",
    "default_view": None,
    "orientation": None,
    "full_filepath": None,
}
OPERATOR_ARGUMENTS: dict[str, str | None] = {
    "task_concurrency": "max_active_tis_per_dag",
    "provide_context": None,
    "bigquery_conn_id": "gcp_conn_id",
    "google_cloud_storage_conn_id": "gcp_conn_id",
}
TRIGGER_RULES = {"none_failed_or_skipped": "none_failed_min_one_success", "dummy": "always"}
# Airflow 3 takes these and does nothing with them, so they stay as written.
IGNORED_ARGUMENTS = {"sla": "a deadline alert", "sla_miss_callback": "a deadline alert"}

# Keys that pod operators took in `resources=`, which is now only BaseOperator's argument of that name.
POD_RESOURCES = frozenset(
    {"requests", "limits", "limit_gpu"}
    | {f"{bound}_{what}" for bound in ("request", "limit") for what in ("memory", "cpu", "ephemeral_storage")}
)

# Dropped from templates and from a function's context, with what to use now. The runner still supplies them.
CONTEXT_KEYS = {
    "execution_date": "logical_date",
    "next_execution_date": "data_interval_end",
    "next_ds": "data_interval_end | ds",
    "next_ds_nodash": "data_interval_end | ds_nodash",
    "prev_execution_date": "data_interval_start, less one interval",
    "prev_execution_date_success": "prev_data_interval_start_success",
    "prev_ds": "data_interval_start, less one interval",
    "prev_ds_nodash": "data_interval_start, less one interval",
    "yesterday_ds": "macros.ds_add(ds, -1)",
    "yesterday_ds_nodash": "macros.ds_add(ds, -1) | replace('-', '')",
    "tomorrow_ds": "macros.ds_add(ds, 1)",
    "tomorrow_ds_nodash": "macros.ds_add(ds, 1) | replace('-', '')",
    "triggering_dataset_events": "triggering_asset_events",
    "conf": "dag_run.conf for the run's, or airflow.sdk.conf for Airflow's",
}

# Functions with no successor to import, and the expression that does the same.
DAYS_AGO = "airflow.utils.dates.days_ago"
APPLY_DEFAULTS = "airflow.utils.decorators.apply_defaults"
FUNCTIONS = {
    DAYS_AGO: 'pendulum.today("UTC").add(days=-n)',
    APPLY_DEFAULTS: "no decorator: every operator's constructor gets this by itself",
}

# Each name in the old module is in the new one, unless `NAMES` or `GONE` says otherwise.
MODULES = contrib.MODULES | {
    "airflow.datasets": "airflow.sdk",
    "airflow.datasets.metadata": "airflow.sdk",
    "airflow.models.dataset": "airflow.sdk",
    "airflow.models.mappedoperator": "airflow.sdk.definitions.mappedoperator",
    "airflow.timetables.datasets": "airflow.timetables.assets",
    "airflow.decorators.task_group": "airflow.sdk",
    "airflow.hooks.dbapi": f"{_PROVIDERS}.common.sql.hooks.sql",
    "airflow.kubernetes.secret": f"{_KUBERNETES}.secret",
    "airflow.contrib.kubernetes.secret": f"{_KUBERNETES}.secret",
    "airflow.operators.dummy": f"{_STANDARD}.operators.empty",
    "airflow.operators.dummy_operator": f"{_STANDARD}.operators.empty",
    "airflow.utils.dag_parsing_context": "airflow.sdk",
    "airflow.utils.log.secrets_masker": "airflow.sdk.log",
    "airflow.utils.module_loading": "airflow.sdk.module_loading",
    "airflow.utils.weekday": f"{_STANDARD}.utils.weekday",
    f"{_KUBERNETES}.operators.kubernetes_pod": f"{_KUBERNETES}.operators.pod",
    f"{_PROVIDERS}.slack.notifications.slack_notifier": f"{_PROVIDERS}.slack.notifications.slack",
    "fivetran_provider.operators.fivetran": "fivetran_provider_async.operators",
    "fivetran_provider.sensors.fivetran": "fivetran_provider_async.sensors",
    "fivetran_provider.hooks.fivetran": "fivetran_provider_async.hooks",
    **{
        f"{_AWS}.{kind}.{service}_{part}": f"{_AWS}.{kind}.{service}"
        for kind, service, parts in (
            ("operators", "s3", "bucket copy_object delete_objects file_transform list"),
            ("operators", "emr", "add_steps create_job_flow terminate_job_flow"),
            ("operators", "sagemaker", "endpoint endpoint_config model processing training transform tuning"),
            ("sensors", "s3", "key keys_unchanged"),
            ("sensors", "emr", "job_flow step"),
        )
        for part in parts.split()
    },
}


def _sql_operator(database: str, **more: Mapping[str, tuple[str, ...]]) -> Move:
    argument, default = f"{database}_conn_id", f"{database}_default"
    return Move(f"{_SQL}.SQLExecuteQueryOperator", {argument: "conn_id"}, {"conn_id": default}, **more)


_SNOWFLAKE_HOOK = ("warehouse", "database", "role", "schema", "authenticator", "session_parameters")
_SQL_OPERATORS = {
    "postgres.operators.postgres.PostgresOperator": _sql_operator("postgres"),
    "mysql.operators.mysql.MySqlOperator": _sql_operator("mysql"),
    "microsoft.mssql.operators.mssql.MsSqlOperator": _sql_operator("mssql"),
    "sqlite.operators.sqlite.SqliteOperator": _sql_operator("sqlite"),
    "oracle.operators.oracle.OracleOperator": _sql_operator("oracle"),
    "jdbc.operators.jdbc.JdbcOperator": _sql_operator("jdbc"),
    "trino.operators.trino.TrinoOperator": _sql_operator("trino"),
    "vertica.operators.vertica.VerticaOperator": _sql_operator("vertica"),
    "apache.drill.operators.drill.DrillOperator": _sql_operator("drill"),
    "amazon.aws.operators.redshift_sql.RedshiftSQLOperator": _sql_operator("redshift"),
    "snowflake.operators.snowflake.SnowflakeOperator": _sql_operator(
        "snowflake", gathered={"hook_params": _SNOWFLAKE_HOOK}
    ),
}

NAMES: dict[str, Move] = {
    **{old: Move(new) for old, new in contrib.NAMES.items()},
    **{f"{_PROVIDERS}.{path}": move for path, move in _SQL_OPERATORS.items()},
    **{
        f"{package}.{path.split('.')[-2]}_operator.{path.split('.')[-1]}": move
        for path, move in _SQL_OPERATORS.items()
        for package in ("airflow.operators", "airflow.contrib.operators")
    },
    **{
        f"{module}.Dataset{suffix}": Move(f"airflow.sdk.Asset{suffix}")
        for module in ("airflow.datasets", "airflow.models.dataset")
        for suffix in ("", "Alias", "All", "Any")
    },
    **{
        f"airflow.utils.helpers.{name}": Move(f"airflow.sdk.{name}") for name in ("chain", "cross_downstream")
    },
    "airflow.timetables.datasets.DatasetOrTimeSchedule": Move(
        "airflow.timetables.assets.AssetOrTimeSchedule", {"datasets": "assets"}
    ),
    "airflow.timetables.simple.DatasetTriggeredTimetable": Move(
        "airflow.timetables.simple.AssetTriggeredTimetable", {"datasets": "assets"}
    ),
    "airflow.operators.dummy.DummyOperator": Move(f"{_STANDARD}.operators.empty.EmptyOperator"),
    "airflow.operators.dummy_operator.DummyOperator": Move(f"{_STANDARD}.operators.empty.EmptyOperator"),
    "airflow.operators.http_operator.SimpleHttpOperator": Move(
        f"{_PROVIDERS}.http.operators.http.HttpOperator"
    ),
    "airflow.operators.python.task": Move("airflow.sdk.task"),
    "airflow.utils.apply_defaults": Move(APPLY_DEFAULTS),
    f"{_PROVIDERS}.http.operators.http.SimpleHttpOperator": Move(
        f"{_PROVIDERS}.http.operators.http.HttpOperator"
    ),
    f"{_AWS}.operators.athena.AWSAthenaOperator": Move(f"{_AWS}.operators.athena.AthenaOperator"),
    f"{_AWS}.operators.ecs.ECSOperator": Move(f"{_AWS}.operators.ecs.EcsRunTaskOperator"),
    f"{_AWS}.operators.ecs.EcsOperator": Move(f"{_AWS}.operators.ecs.EcsRunTaskOperator"),
    f"{_AWS}.operators.glue.AwsGlueJobOperator": Move(f"{_AWS}.operators.glue.GlueJobOperator"),
    "fivetran_provider.operators.fivetran.FivetranOperator": Move(
        "fivetran_provider_async.operators.FivetranOperator",
        added={"deferrable": False, "wait_for_completion": False},
    ),
    "fivetran_provider.sensors.fivetran.FivetranSensor": Move(
        "fivetran_provider_async.sensors.FivetranSensor",
        renamed={"xcom": "completed_after_time"},
        added={"deferrable": False},
    ),
}

# Arguments that a class of Airflow 3, or one derived from it, has renamed.
CLASS_ARGUMENTS: dict[str, dict[str, str | None]] = {
    f"{_STANDARD}.operators.trigger_dagrun.TriggerDagRunOperator": {"execution_date": "logical_date"},
    f"{_STANDARD}.sensors.external_task.ExternalTaskMarker": {"execution_date": "logical_date"},
    f"{_STANDARD}.operators.bash.BashOperator": {
        "xcom_push": "do_xcom_push",
        "skip_exit_code": "skip_on_exit_code",
    },
    f"{_STANDARD}.operators.datetime.BranchDateTimeOperator": {
        "use_task_execution_date": "use_task_logical_date"
    },
    f"{_STANDARD}.operators.weekday.BranchDayOfWeekOperator": {
        "use_task_execution_day": "use_task_logical_date"
    },
    f"{_STANDARD}.sensors.weekday.DayOfWeekSensor": {"use_task_execution_day": "use_task_logical_date"},
    f"{_GOOGLE}.operators.kubernetes_engine.GKEDeleteClusterOperator": {"name": "cluster_name"},
}

_SUBDAG = "a TaskGroup, or TriggerDagRunOperator for a DAG of its own"
# With no successor that takes the same arguments: by class name, the usual replacement.
GONE = {
    "SubDagOperator": _SUBDAG,
    **dict.fromkeys(["BigQueryOperator", "BigQueryExecuteQueryOperator"], "BigQueryInsertJobOperator"),
    **dict.fromkeys(
        ["BigQueryCreateEmptyTableOperator", "BigQueryCreateExternalTableOperator"],
        "BigQueryCreateTableOperator",
    ),
    "BigQueryPatchDatasetOperator": "BigQueryUpdateDatasetOperator",
    **dict.fromkeys(["DataflowCreateJavaJobOperator", "DataFlowJavaOperator"], "BeamRunJavaPipelineOperator"),
    **dict.fromkeys(
        ["DataflowCreatePythonJobOperator", "DataFlowPythonOperator"], "BeamRunPythonPipelineOperator"
    ),
    **{
        name: "DataprocSubmitJobOperator"
        for job in ("Hadoop", "Hive", "Pig", "PySpark", "Spark", "SparkSql")
        for name in (f"DataprocSubmit{job}JobOperator", f"DataProc{job}Operator")
    },
    "DataprocScaleClusterOperator": "DataprocUpdateClusterOperator",
    "S3PrefixSensor": "S3KeySensor with `wildcard_match=True`",
    "S3KeySizeSensor": "S3KeySensor with `check_fn=`",
    "S3ToSnowflakeOperator": "CopyFromExternalStageToSnowflakeOperator",
    "SnowflakeToSlackOperator": "SqlToSlackWebhookOperator",
    "DruidCheckOperator": "SQLCheckOperator",
}

_MODELS = "`kubernetes.client.{}`, whose arguments differ"
_POD_MANAGER = f"`{_KUBERNETES}.utils.pod_manager.{{}}`"
# Other names whose successor needs more than a new import, or lies outside the catalog.
REPLACED = {
    **{
        f"airflow.configuration.{name}": f"`conf.{name}`, with `from airflow.configuration import conf`"
        for name in (
            "as_dict",
            "get",
            "getboolean",
            "getfloat",
            "getint",
            "has_option",
            "remove_option",
            "set",
        )
    },
    **{
        f"{package}.kubernetes.{name}": _MODELS.format(model)
        for package in ("airflow", "airflow.contrib")
        for name, model in {
            "pod.Port": "V1ContainerPort",
            "pod.Resources": "V1ResourceRequirements",
            "pod_runtime_info_env.PodRuntimeInfoEnv": "V1EnvVar",
            "volume.Volume": "V1Volume",
            "volume_mount.VolumeMount": "V1VolumeMount",
        }.items()
    },
    **{
        f"airflow.kubernetes.{module}.{name}": _POD_MANAGER.format(successor)
        for module in ("pod_launcher", "pod_launcher_deprecated")
        for name, successor in {"PodLauncher": "PodManager", "PodStatus": "PodPhase"}.items()
    },
    **dict.fromkeys(
        [
            "airflow.kubernetes.pod_generator.PodGeneratorDeprecated",
            "airflow.kubernetes.pod_generator_deprecated.PodGenerator",
        ],
        f"`{_KUBERNETES}.pod_generator.PodGenerator`, which takes a whole pod",
    ),
    **{
        f"airflow.metrics.validators.{kind}ListValidator": f"Pattern{kind}ListValidator, which takes patterns"
        for kind in ("Allow", "Block")
    },
    **{f"airflow.PY3{minor}": f"`sys.version_info >= (3, {minor})`" for minor in range(6, 13)},
    "airflow.executors.dask_executor.DaskExecutor": "the one in apache-airflow-providers-daskexecutor",
    "airflow.secrets.local_filesystem.load_connections": "`load_connections_dict`, which gives no lists",
    "airflow.utils.file.TemporaryDirectory": "`tempfile.TemporaryDirectory`",
    "airflow.utils.file.mkdirs": "`pathlib.Path(path).mkdir(mode, parents=True, exist_ok=True)`",
}

# Tables of Airflow 2's database, which maintenance DAGs import. They have no successor, and build no task.
DROPPED_MODELS = frozenset(
    f"airflow.models.{module}{name}"
    for name, home in {"SlaMiss": "slamiss.", "DagPickle": "dagpickle.", "TaskFail": "taskfail."}.items()
    for module in ("", home)
)
