"""Names and dates that load well and fail when they run, each beside ways to write it that are right."""

import shutil
import textwrap
from collections import defaultdict
from pathlib import Path

import pytest

from compiling import compile_paths

PROJECTS = Path(__file__).parent / "names"
FAULTS = {
    "asset-name-uri-clash": [("asset-conflict", 5), ("asset-conflict", 9)],
    "asset-run-has-no-ds": [("no-logical-date", 5)],
    "branch-lacks-group-prefix": [("branch-unknown-task", 9)],
    "empty-data-interval": [("empty-data-interval", 7)],
    "sensor-dst-half-year": [("external-task-missing", 16)],
    "undefined-param": [("undefined-param", 5)],
}
# Each DAG file marks a line that must get a finding with the rule's id.
MARK = "  # finds "
HEAD = """\
import random
from datetime import timedelta
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.branch import BaseBranchOperator
from airflow.providers.standard.operators.empty import EmptyOperator as Empty
from airflow.providers.standard.operators.python import BranchPythonOperator, PythonOperator
from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
from airflow.providers.standard.operators.weekday import BranchDayOfWeekOperator
from airflow.providers.standard.sensors.external_task import ExternalTaskSensor
from airflow.sdk import *
"""
FILES = {
    "lib.sql": "{% macro used() %}{{ params.tabel }}{% endmacro %}{% macro idle() %}{{ params.x }}{% endmacro %}",
    "base.sql": "{% block filter %}{{ params.x }}{% endblock %}",
    "dated.sql": "where day = '{{ ds }}'",
    "plugins/shop.py": """
from airflow.plugins_manager import AirflowPlugin
def season(day): return day
class Shop(AirflowPlugin):
    name = "shop"
    macros = [season]
""",
}


def templates(dag_id, arguments, rule, wrong, right):
    lines = [f"with DAG({dag_id!r}, {arguments}):"]
    for number, text in enumerate([*wrong, *right]):
        mark = MARK + rule if text in wrong else ""
        lines.append(f"    BashOperator(task_id='t{number}', bash_command={text!r}){mark}")
    return "\n".join(lines)


CASES = {
    "params_in_templates": templates(
        "params_in_templates",
        "schedule='@daily', params={'table': 'a', 'full': False}",
        "undefined-param",
        wrong=[
            "{{ params['size'] }}",
            "{% if params.size %}a{% endif %}",
            "{{ params.size.x | default(1) }}",
            "{{ params.size | int | default(1) }}",
            "{% if params.full %}{{ params.tabel }}{% endif %}",
            "{% import 'lib.sql' as lib with context %}{{ lib.used() }}",
            "{% extends 'base.sql' %}",
        ],
        right=[
            "{{ params.table }} {{ params.items() }} {{ params.get('size') }}",
            "{% if 'tabel' in params %}{{ params.tabel }}{% endif %}",
            "{{ params.tabel if params.tabel is defined else 1 }}",
            "{% if params.get('tabel') %}{{ params.tabel }}{% endif %}",
            "{% if params.full %}{{ params.since }}{% endif %}",
            "{% set size = params.size %}{{ size | default(1) }}",
            "{% for params in [{'a': 1}] %}{{ params.a }}{% endfor %}",
            "{% import 'lib.sql' as lib with context %}",
            "{% extends 'base.sql' %}{% block filter %}{% endblock %}",
            "{% raw %}{{ params.size }}{% endraw %}{# {{ params.size }} #}",
        ],
    ),
    "params_in_code": """
        def size_of(given):
            return given["size"]  # finds undefined-param
        with DAG("params_in_code", schedule="@daily", params={"table": "a"}):
            @task
            def direct(**context):
                return context["params"]["tabel"]  # finds undefined-param
            @task
            def by_helper(params=None):
                return size_of(params)
            @task(params={"own": 1})
            def right(params=None):
                if "more" in params:
                    print(params["more"])
                params["late"] = 1
                return params["own"], params.get("size"), params["late"]
            @task.bash
            def command():
                return "load {{ params.day }}"  # finds undefined-param
            direct(), by_helper(), right(), command()
    """,
    "params_from_conf": """
        with DAG("caller"):
            TriggerDagRunOperator(task_id="a", trigger_dag_id="called", conf={"day": 1})
            TriggerDagRunOperator(task_id="b", trigger_dag_id="timed", conf={"day": 1})
        with DAG("called", params={"table": "a"}):
            BashOperator(task_id="a", bash_command="{{ params.day }}")
            BashOperator(task_id="b", bash_command="{{ params.tabel }}")  # finds undefined-param
        with DAG("timed", schedule="@daily"):
            BashOperator(task_id="a", bash_command="{{ params.day }}")  # finds undefined-param
        with DAG("open"):
            BashOperator(task_id="a", bash_command="{{ params.day }}")
    """,
    "macros": templates(
        "macros",
        "user_defined_macros={'own': len}",
        "unknown-macro",
        wrong=[
            "{{ macros.ds_ad(ds, 1) }}",
            "{{ macros.own(ds) }}",
            "{{ macros.season(ds) }}",
            "{{ macros.shop.seasons(ds) }}",
            "{{ macros.shops.season(ds) }}",
            "{{ macros.datetime.datetime.now() }}",
            "{{ var.bucket }}",
        ],
        right=[
            "{{ macros.shop.season(ds) }} {{ macros.hive.max_partition('a') }} {{ own(ds) }}",
            "{{ macros.datetime.now() }} {{ var.value.get('a') }} {{ var.json.a.b }}",
            "{% import 'lib.sql' as macros %}",
        ],
    ),
    "variables": templates(
        "variables",
        "",
        "template-invalid",
        wrong=["{{ try_number }}", "{{ ds is weekend }}", "{% include 'dated.sql' %}{{ day }}"],
        right=["{{ ti.try_number }}", "{% include params.file %}"],
    ),
    "dates_in_templates": templates(
        "dates_in_templates",
        "schedule=Asset('a') | Asset('b')",
        "no-logical-date",
        wrong=[
            "{{ logical_date | ds }}",
            "{{ macros.ds_add(ds, 1) }}",
            "{{ dag_run.conf.get('day', ds) }}",
            "{{ dag_run.logical_date.year }}",
            "{% include 'dated.sql' %}",
        ],
        right=[
            "{{ (dag_run.logical_date or dag_run.run_after) | ds }} {{ dag_run }}",
            "{% if logical_date is defined %}{{ ds }}{% endif %}",
            "{% if dag_run.run_type == 'manual' %}{% include 'dated.sql' %}{% endif %}",
            "{% set ds = dag_run.run_after | ds %}{% include 'dated.sql' %}",
        ],
    ),
    "dates_in_code": """
        def alert(context):
            print(context["logical_date"])  # finds no-logical-date
        def needs(ds):  # finds no-logical-date
            return ds
        with DAG("dates_in_code", schedule=[Asset("a")], on_failure_callback=alert):
            PythonOperator(task_id="needs", python_callable=needs)
            @task
            def none(ds=None):  # finds no-logical-date
                return f"out/{ds}"
            @task
            def fetched():
                return get_current_context()["data_interval_end"]  # finds no-logical-date
            @task
            def of_run(dag_run=None):
                return dag_run.logical_date.year  # finds no-logical-date
            @task
            def ready(ds=None, ts=None, **context):
                return ds or "latest", context.get("logical_date") or context["dag_run"].run_after
            @task
            def asks(**context):
                if context.get("logical_date"):
                    return context["ds"]
            @task
            def given(ds):
                return ds
            none(), fetched(), of_run(), ready(), asks(), given(ds="2026-01-01")
    """,
    "interval_in_templates": templates(
        "interval_in_templates",
        "schedule=timedelta(hours=1)",
        "empty-data-interval",
        wrong=[
            "{{ data_interval_start | ds }} {{ data_interval_end.isoformat() }}",
            "day >= '{{ ds }}' and day < '{{ data_interval_end | ds }}'",
        ],
        right=[
            "{{ data_interval_end }} > out/{{ ds }}",
            "{{ data_interval_start - macros.timedelta(hours=1) }} {{ data_interval_end }}",
            "{{ data_interval_start }} {{ data_interval_end.add(hours=1) }}",
            "{{ prev_data_interval_end_success }} {{ data_interval_end }}",
        ],
    ),
    "interval_in_code": """
        @task
        def window(**context):
            start = context["data_interval_start"]  # finds empty-data-interval
            return start, context["data_interval_end"]
        @task
        def shifted(data_interval_start=None, data_interval_end=None):
            return data_interval_start - timedelta(days=1), data_interval_end
        @task
        def logged(**context):
            print(f"{context['data_interval_start']} to {context['data_interval_end']}")
        with DAG("interval_in_code", schedule="@daily"):
            window(), shifted(), logged()
        with DAG("long", schedule=CronTriggerTimetable("@daily", timezone="UTC", interval=timedelta(days=1))):
            BashOperator(task_id="a", bash_command="{{ data_interval_start }} {{ data_interval_end }}")
    """,
    "branches": """
        ROUTES = {
            "a": "g.left",
            "b": "right",  # finds branch-unknown-task
        }
        AUDIT = False
        def helper():
            return ["g.left", "g.rihgt"]  # finds branch-unknown-task
        def by_table(run_id):
            return ROUTES.get(run_id, None)
        def by_variable(run_id):
            chosen = []
            if run_id:
                chosen.append("lefft")  # finds branch-unknown-task
            return chosen
        def by_start(run_id):
            return f"ri{run_id}"  # finds branch-unknown-task
        def by_argument(yes):
            return yes
        def right(run_id):
            chosen = "unset"
            if run_id:
                chosen = "g.left"
            else:
                chosen = f"g.{run_id}"
            short = "left"
            short = "g." + short
            if AUDIT:
                return "g.audit"
            return random.choice([chosen, short, "g", None, ROUTES["a"]])
        class Own(BaseBranchOperator):
            def choose_branch(self, context):
                return "g.left" if context else "nowhere"  # finds branch-unknown-task
        with DAG("branches"):
            Empty(task_id="left")
            with TaskGroup("g"):
                ends = [Empty(task_id="left"), Empty(task_id="right")]
                if AUDIT:
                    ends.append(Empty(task_id="audit"))
                for number, function in enumerate([lambda: helper(), by_table, by_variable, by_start, right]):
                    BranchPythonOperator(task_id=f"b{number}", python_callable=function) >> ends
                BranchPythonOperator(
                    task_id="given",
                    python_callable=by_argument,
                    op_kwargs={"yes": "left"},  # finds branch-unknown-task
                ) >> ends
                Own(task_id="own") >> ends
                BranchDayOfWeekOperator(
                    task_id="day",
                    week_day="Monday",
                    follow_task_ids_if_true=["g.left"],
                    follow_task_ids_if_false="right",  # finds branch-unknown-task
                ) >> ends
    """,
    "sensors": """
        def wait(**more):
            return dict(task_id="wait", mode="reschedule", timeout=60, **more)
        with DAG("weekdays", schedule="0 4 * * 1-5"):
            Empty(task_id="a")
        with DAG("daily", schedule="0 4 * * *"):
            ExternalTaskSensor(**wait(external_dag_id="weekdays"))  # finds external-task-missing
        with DAG("mondays", schedule="0 4 * * 1"):
            ExternalTaskSensor(**wait(external_dag_id="weekdays"))
        with DAG("lenient", schedule="0 4 * * *"):
            ExternalTaskSensor(**wait(external_dag_id="weekdays", soft_fail=True))
        with DAG("next_day", schedule="0 4 * * *"):
            ExternalTaskSensor(**wait(external_dag_id="daily", execution_delta=timedelta(days=1)))
    """,
    "assets_usual": """
        for name in ("one", "two"):
            with DAG(name, schedule=Asset(name="stock", uri="s3://shop/stock")):
                Empty(task_id="a", inlets=[Asset.ref(name="stock"), AssetAlias("stock")])
    """,
    "assets_odd": """
        with DAG("odd"):
            Empty(task_id="a", outlets=[Asset("s3://shop/stock")])  # finds asset-conflict
    """,
}


def source_of(case):
    return HEAD + textwrap.dedent(CASES[case]) + "\n"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("names")
    (folder / "plugins").mkdir()
    (folder / "leoflow.yaml").write_text("ignore: [skip-cascade]\n")
    for name, text in FILES.items():
        (folder / name).write_text(text)
    for case in CASES:
        (folder / f"{case}.py").write_text(source_of(case))
    return folder


@pytest.fixture(scope="module")
def findings(folder):
    by_file = defaultdict(list)
    for found in compile_paths([str(folder / f"{case}.py") for case in CASES]).diagnostics:
        by_file[Path(found.file).stem].append(found)
    return by_file


@pytest.mark.parametrize("case", CASES)
def test_only_the_marked_lines_get_findings(findings, case):
    marked = []
    for number, line in enumerate(source_of(case).splitlines(), 1):
        if MARK in line:
            marked.append((number, line.partition(MARK)[2]))
    assert sorted((found.line, found.rule) for found in findings[case]) == marked, findings[case]


def test_a_finding_points_into_the_included_file(findings):
    notes = [note.span for found in findings["params_in_templates"] for note in found.notes]
    assert [Path(span.file).name for span in notes] == ["lib.sql", "base.sql"]


def test_an_asset_is_compared_with_files_that_were_not_named(folder, findings):
    (found,) = compile_paths([str(folder / "assets_odd.py")], thorough=True).diagnostics
    assert found.rule == "asset-conflict"
    assert Path(found.notes[0].span.file).name == "assets_usual.py"


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    """The findings of each sample's dag.py and good.py, each in a project of its own."""
    copy = tmp_path_factory.mktemp("samples")
    shutil.copytree(PROJECTS / "stay-quiet", copy / "quiet")
    for fault in FAULTS:
        for name in ("dag", "good"):
            project = copy / name / fault
            project.mkdir(parents=True)
            shutil.copy(PROJECTS / fault / f"{name}.py", project / "dag.py")
            (project / "leoflow.yaml").write_text("features: []\n")
    by_project = defaultdict(list)
    for found in compile_paths(sorted(map(str, copy.rglob("dag.py")))).diagnostics:
        by_project[Path(found.file).relative_to(copy).parts[:2]].append(found)
    return by_project


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_found_at_its_line(samples, fault):
    assert sorted((found.rule, found.line) for found in samples["dag", fault]) == FAULTS[fault]


def test_corrected_and_unusual_dags_get_no_finding(samples):
    assert {project: found for project, found in samples.items() if project[0] != "dag"} == {}


def test_a_sensor_finding_counts_the_runs_that_miss(samples):
    (found,) = samples["dag", "sensor-dst-half-year"]
    assert found.message.endswith("in 210 of its 365 runs in 2026, first on 2026-03-29 at 06:00")
