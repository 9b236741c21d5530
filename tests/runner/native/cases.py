"""Tasks that must end alike on both paths. Those whose ids start with `generic_` aren't native."""

import datetime as dt
import decimal
import enum
import functools
import logging
import os
import subprocess
import sys
import time
import uuid
import zoneinfo
from collections import namedtuple
from dataclasses import dataclass

import pendulum
import shared_code
from airflow.providers.http.operators.http import HttpOperator
from airflow.providers.http.sensors.http import HttpSensor
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.operators.python import PythonOperator
from airflow.providers.standard.sensors.date_time import DateTimeSensor, DateTimeSensorAsync
from airflow.providers.standard.sensors.external_task import ExternalTaskSensor
from airflow.providers.standard.sensors.filesystem import FileSensor
from airflow.providers.standard.sensors.time import TimeSensor
from airflow.providers.standard.sensors.time_delta import TimeDeltaSensor, WaitSensor
from airflow.sdk import (
    DAG,
    BaseHook,
    Connection,
    Context,
    ObjectStoragePath,
    TaskGroup,
    Variable,
    get_current_context,
    task,
)
from airflow.sdk.exceptions import AirflowFailException, AirflowNotFoundException, AirflowSkipException

log = logging.getLogger(__name__)
TEAM = Variable.get("team")
ONCE_MORE = {"retries": 1, "retry_delay": dt.timedelta(0)}
BRIEF = {"execution_timeout": dt.timedelta(seconds=0.3)}
PATIENT = {"poke_interval": 0.1, "timeout": 300}
HASTY = {"timeout": 0.2}
MODES = {"poke": {}, "reschedule": {"mode": "reschedule"}, "deferred": {"deferrable": True}}
Point = namedtuple("Point", "x y")


class Colour(enum.StrEnum):
    RED = "red"


@dataclass
class Row:
    number: int


class Own(BashOperator):
    pass


def logged(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        log.info("calling %s", function.__name__)
        return function(*args, **kwargs)

    return wrapper


def bash(task_id, command, **options):
    return BashOperator(task_id=task_id, bash_command=command, **options)


def python(task_id, function, **options):
    return PythonOperator(task_id=task_id, python_callable=function, **options)


def http(task_id, **options):
    return HttpOperator(task_id=task_id, **{"http_conn_id": "api", **options})


def file(task_id, path="absent", **options):
    return FileSensor(task_id=task_id, filepath=path, **PATIENT | options)


def poll(task_id, endpoint, **options):
    return HttpSensor(task_id=task_id, endpoint=endpoint, **PATIENT | {"http_conn_id": "api"} | options)


def external(task_id, **options):
    return ExternalTaskSensor(task_id=task_id, **PATIENT | {"external_dag_id": "cases"} | options)


def raising(error):
    def fail():
        raise error

    return fail


with DAG("cases", schedule="0 6 * * *", params={"who": "all", "size": 1}):
    EmptyOperator(task_id="empty")

    first = bash("bash_last_line", "echo one; printf 'two  \\n'")
    bash("bash_silent", "true")
    bash("bash_stderr_and_bytes", r"printf 'a\377' >&2")
    bash("bash_not_pushed", "echo x", do_xcom_push=False)
    bash("bash_file", "greet.sh")
    bash("bash_dates", "echo {{ ds }} {{ ts }} {{ ts_nodash }} {{ ts_nodash_with_tz }} {{ logical_date }}")
    bash("bash_interval", "echo {{ data_interval_start }} {{ data_interval_end.add(days=1) | ds_nodash }}")
    bash("bash_macros", "echo {{ macros.ds_add(ds, -1) }} {{ macros.ds_format(ds, '%Y-%m-%d', '%d.%m') }}")
    bash(
        "bash_more_macros",
        "echo {{ logical_date - macros.timedelta(days=1) }} {{ macros.datetime(2020, 1, 2) }}",
    )
    bash(
        "bash_names", "echo {{ dag.dag_id }} {{ task.owner }} {{ ti.try_number }} {{ task_instance_key_str }}"
    )
    bash(
        "bash_conf",
        "echo {{ params }} {{ dag_run.conf.get('size') }} {{ dag_run.logical_date }}",
        params={"x": 1},
    )
    bash("bash_loop", "{% for n in range(params.size) %}echo {{ n }}\n{% endfor %}\n")
    bash(
        "bash_variables",
        "echo {{ var.value.team }} {{ var.json.zone.name }} {{ var.value.get('no', 'none') }}",
    )
    bash(
        "bash_connection", "echo {{ conn.db.host }} {{ conn.db.port }} {{ conn.get('db').extra_dejson.mode }}"
    )
    bash("bash_missing_variable", "echo {{ var.value.absent }}")
    bash("bash_missing_param", "echo {{ params.absent }}")
    bash("bash_env", "echo $A ${REGION-unset} $AIRFLOW_CTX_TASK_ID", env={"A": "{{ ds }}"})
    bash("bash_append_env", "echo $A $REGION", env={"A": first.output}, append_env=True)
    bash(
        "bash_context_env",
        "env | grep ^AIRFLOW_CTX | grep -v RUN_ID | sort | xargs",
        owner="me",
        email=["a@b"],
    )
    bash("bash_cwd", "pwd", cwd="/")
    bash("bash_own_folder", "ls | wc -l")
    bash("bash_bad_cwd", "pwd", cwd="/no/such/folder")
    bash("bash_skips", "exit 99")
    bash("bash_skip_codes", "exit 3", skip_on_exit_code=[3, 4])
    bash("bash_never_skips", "exit 99", skip_on_exit_code=None)
    bash("bash_retries", "test $AIRFLOW_CTX_TRY_NUMBER = 2", **ONCE_MORE)
    bash("bash_times_out", "sleep 600", **BRIEF)
    bash("bash_run_time_value", f"echo {os.environ['REGION']} {TEAM}")
    first >> bash("bash_formatted_result", f"echo {first.output}")
    bash("generic_unknown_macro", "echo {{ macros.datetime_diff_for_humans(logical_date, logical_date) }}")
    bash("generic_unknown_argument", "echo a", output_processor=str.upper)
    bash("generic_whole_object", "echo '{{ task }}'")
    bash("bash_python_one_liner", "python3 -c 'import json, os; from math import pi; print(pi)'")
    bash("generic_airflow_command", "python -c 'import airflow'")
    bash("generic_command_as_condition", "if timeout 60 env A=1 python -V; then echo found; fi")
    bash("generic_command_at_the_end", "echo 'print(1)' | python")
    bash("bash_only_mentions_airflow", "echo hello from airflow and python")
    bash("bash_airflow_home", 'test -d "$AIRFLOW_HOME"')
    Own(task_id="generic_subclass", bash_command="echo own")

    @task
    def split(day) -> dict:
        return {"day": day, "parts": (1, 2), "nothing": None}

    @task
    def combine(day, parts, nothing, extra=0):
        return repr([day, parts, nothing, shared_code.scaled(extra), shared_code.zone()])

    @task
    def context_arguments(number, ds=None, params=None, ti=None, dag_run=None):
        ti.xcom_push("own", {1: {2}})
        return [number, ds, params, ti.task_id, dag_run.conf]

    @task
    def whole_context(**context):
        instance = context["ti"]
        pulled = [instance.xcom_pull("context_arguments", key="own"), instance.xcom_pull(["split", "empty"])]
        return repr([*pulled, instance.xcom_pull("empty", default=1), context.get("logical_date")])

    @task
    def current_context():
        context: Context = get_current_context()
        return context["data_interval_end"]

    @task
    def values():
        berlin = dt.datetime(2025, 1, 2, 3, tzinfo=zoneinfo.ZoneInfo("Europe/Berlin"))
        moments = [
            berlin,
            berlin.astimezone(dt.UTC),
            dt.datetime(2025, 1, 2),
            pendulum.parse("2025-01-02T03:00+02:00"),
        ]
        days = [dt.date(2025, 1, 2), pendulum.date(2025, 1, 2), dt.timedelta(hours=1), berlin.tzinfo]
        numbers = [decimal.Decimal("1.5"), decimal.Decimal(2), 2**70, uuid.UUID(int=1)]
        return [moments, days, numbers, frozenset("a"), Point(1, 2), Colour.RED, ""]

    @task
    def show(value):
        return repr(value)

    @task
    def secrets():
        Variable.set("made", {"a": 1}, serialize_json=True)
        found = [Variable.get("made"), Variable.get("absent", "default"), TEAM]
        try:
            Connection.get("absent")
        except AirflowNotFoundException:
            found.append("no connection")
        for name in ("db", "json", "nested"):
            one = BaseHook.get_connection(name)
            # Spelt out, or they would be masked in the results.
            hidden = [text and list(text) for text in (one.password, one.extra)]
            found.append([one.conn_type, one.host, one.login, one.port, one.schema, one.extra, hidden])
        return found

    @task(**ONCE_MORE)
    def second_try(ti=None):
        return 1 / (ti.try_number - 1)

    parts = split("{{ ds }}")
    combine(parts["day"], parts["parts"], parts["nothing"], extra=2)
    [parts, context_arguments(7)] >> whole_context()
    current_context()
    secrets()
    second_try()
    made = values()
    show(made)
    show.override(task_id="nested_results")({"k": [first.output, ("{{ ds }}\n",)]})
    show.override(task_id="missing_key")(made["absent"])
    python(
        "op_kwargs", lambda a, b, **rest: [a, b, rest["c"]], op_args=["{{ ds }}"], op_kwargs={"b": 2, "c": 3}
    )
    python("templates_dict", lambda templates_dict: templates_dict, templates_dict={"day": "{{ ds }}"})
    python("decorated", logged(lambda: os.environ["AIRFLOW_CTX_DAG_ID"]))
    python("not_a_number", lambda: {"mean": float("nan")})
    python("empty_key", lambda ti: ti.xcom_push("", 1))
    python("key_is_cut_short", lambda ti: ti.xcom_push("why?not", 1))
    python("module_name", lambda: __name__)
    python(
        "zones_in_arguments",
        lambda moments: repr(moments),
        op_args=[
            [dt.datetime(2025, 1, 1, tzinfo=zone) for zone in (dt.UTC, zoneinfo.ZoneInfo("Asia/Tokyo"))]
        ],
    )
    python("zone_of_the_run", lambda dag_run: [repr(dag_run.logical_date), dag_run.logical_date])
    python("falsy_result", lambda: 0)
    python("unserialisable", lambda: object())
    python("not_a_dict", lambda: [1], multiple_outputs=True)
    python("skips", raising(AirflowSkipException("no need")))
    python("fails_for_good", raising(AirflowFailException("no use")), **ONCE_MORE)
    python("exits", lambda: sys.exit(0))
    python("times_out", lambda: time.sleep(600), **BRIEF, **ONCE_MORE)
    python("key_is_no_text", lambda ti: ti.xcom_push(1, 2))
    python("pulls_with_no_key", lambda ti: ti.xcom_pull("split", key=None))
    python("replaces_a_context_key", lambda task_instance: task_instance, op_kwargs={"task_instance": "own"})
    python("starts_a_program", lambda: subprocess.check_output(["echo", "a"], text=True))
    python("generic_starts_python", lambda: subprocess.run(["python", "-V"]).returncode)
    python("generic_hook_in_a_helper", lambda: shared_code.reach_for_a_hook())
    python("generic_context_key", lambda **context: context["inlets"])
    python("generic_context_handed_on", lambda **context: "ds" in list(context))
    python("generic_instance_attribute", lambda ti: ti.is_mapped)
    python("generic_dataclass", lambda: Row(1).number)
    python("generic_callback", lambda: 1, on_success_callback=print)
    show.override(task_id="generic_reads_native", post_execute=print)(made)

    http("http_get", method="get", endpoint="echo/{{ ds }}", data={"q": "a b"}, headers={"X-Own": "{{ ds }}"})
    http("http_post_form", endpoint="/echo", data={"q": [1, 2]})
    http("http_put_text", method="PUT", endpoint="echo", data='{"day": "{{ ds }}"}', log_response=True)
    http("http_head", method="HEAD", endpoint="echo")
    http("http_refused", endpoint="status/503", **ONCE_MORE)
    http("http_unchecked", endpoint="status/404", extra_options={"check_response": False, "timeout": 60})
    http(
        "http_filtered", endpoint="echo", response_filter=lambda response, ds: [response.json()["method"], ds]
    )
    http("http_check_fails", endpoint="echo", response_check=lambda response: False)
    http("http_missing_connection", http_conn_id="absent")
    http("generic_pagination", endpoint="echo", pagination_function=lambda response: None)

    with TaskGroup("done"):
        done = [EmptyOperator(task_id="one"), EmptyOperator(task_id="two")]
    broken = bash("broken", "false")
    for name, mode in MODES.items():
        # First, or the file's sensor could hold the slot that it needs.
        poll(f"http_sensor_{name}", f"late/{name}", priority_weight=10, **mode)
        file(f"file_{name}", f"*/{name}", **mode)
        file(f"file_times_out_{name}", **HASTY, **ONCE_MORE, **mode)
        file(f"file_soft_{name}", soft_fail=True, **HASTY, **mode)
        file(f"file_never_fails_{name}", never_fail=True, **HASTY, **mode)
        file(f"file_soft_error_{name}", fs_conn_id="absent", soft_fail=True, **mode)
        TimeSensor(task_id=f"time_{name}", target_time=dt.time(0), **mode)
        TimeDeltaSensor(task_id=f"delta_{name}", delta="{{ params.size }}", **mode)
        TimeDeltaSensor(
            task_id=f"delta_late_{name}", delta=dt.timedelta(days=99999), **PATIENT | HASTY, **mode
        )
        done >> external(f"external_{name}", external_task_ids=["done.one", "done.two"], **mode)
        broken >> external(
            f"external_failed_{name}",
            external_task_id="broken",
            failed_states=["failed"],
            trigger_rule="all_done",
            **mode,
        )
    file("file_backoff", exponential_backoff=True, max_wait=0.1, timeout=1)
    file("file_backoff_rescheduled", exponential_backoff=True, mode="reschedule", timeout=1)
    DateTimeSensor(
        task_id="date_capped",
        target_time="2999-01-01",
        soft_fail=True,
        execution_timeout=dt.timedelta(seconds=1),
        **ONCE_MORE,
    )
    file("file_silent_error", fs_conn_id="absent", silent_fail=True, **HASTY)
    file("file_never_fails_error", fs_conn_id="absent", never_fail=True)
    file("file_empty_folder", "empty", **HASTY)
    file("file_full_folder", "full")
    file("file_recursive", "**/leaf", recursive=True)
    file("file_from_result", bash("names_a_file", "echo full/deep/leaf").output)
    file("generic_sensor_callback", "full", on_success_callback=print)
    poll("http_sensor_refused", "status/503", **ONCE_MORE)
    poll("http_sensor_allowed", "status/503", response_error_codes_allowlist=["50"], **HASTY)
    poll("http_sensor_unchecked", "status/404", extra_options={"check_response": False})
    poll("http_sensor_query", "strict", request_params={"q": ["a b", True]}, headers={"X-Own": "{{ ds }}"})
    poll(
        "http_sensor_form",
        "strict",
        method="post",
        request_params={"q": ["a b", True]},
        headers={"X-Own": "{{ ds }}"},
    )
    poll("generic_response_check", "echo", response_check=lambda response: True)
    DateTimeSensor(task_id="date_rendered", target_time="{{ data_interval_end }}")
    DateTimeSensor(
        task_id="date_late", target_time=pendulum.datetime(2999, 1, 1, tz="Asia/Tokyo"), **PATIENT | HASTY
    )
    DateTimeSensor(task_id="date_unreadable", target_time="soon")
    DateTimeSensorAsync(task_id="date_deferred", target_time=dt.datetime(2025, 1, 1), end_from_trigger=True)
    WaitSensor(task_id="wait", time_to_wait=dt.timedelta(seconds=0.5))
    WaitSensor(task_id="wait_deferred", time_to_wait=dt.timedelta(seconds=0.1), deferrable=True)
    done >> external("external_group", external_task_group_id="done")
    done >> external(
        "external_skips", external_task_id="done.one", allowed_states=["failed"], skipped_states=["success"]
    )
    external("external_dag", allowed_states=["running"])
    external("external_other_date", external_task_id="empty", execution_delta=dt.timedelta(days=1), **HASTY)
    done >> external(
        "generic_date_function", external_task_id="done.one", execution_date_fn=lambda date: date
    )

with DAG("as_objects", render_template_as_native_obj=True, params={"sizes": [1, 2]}):
    show.override(task_id="objects")(["{{ params.sizes }}", "3", "{{ ds }}", "{{ logical_date }}"])

with DAG("foreign_xcom"):
    path = python("generic_pushes_object", lambda: ObjectStoragePath("file:///tmp"))
    show.override(task_id="generic_reads_object")(path.output)
    path >> bash("reads_nothing", "echo fine")
