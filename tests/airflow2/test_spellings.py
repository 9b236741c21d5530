"""Each Airflow 2 spelling compiles to the artifact of its modern one, with a warning."""

import json

import pytest

from compiling import compile_paths
from leoflow_artifact.airflow.airflow2 import table
from leoflow_compiler.catalog import Catalog
from leoflow_compiler.project.config.model import Options
from leoflow_compiler.tools.fix.run import fix_paths

OPTIONS = Options(ignore=["undeclared-provider"])
STANDARD = "airflow.providers.standard.operators"
EMPTY = f"{STANDARD}.empty.EmptyOperator"
BASH = f"{STANDARD}.bash.BashOperator"
PYTHON = f"{STANDARD}.python.PythonOperator"
POD = "airflow.providers.cncf.kubernetes.operators.pod.KubernetesPodOperator"
SQL = "airflow.providers.common.sql.operators.sql.SQLExecuteQueryOperator"


def source(path=EMPTY, arguments="", dag="", top=""):
    module, _, name = path.rpartition(".")
    return (
        f"import pendulum\nfrom airflow.sdk import DAG\nfrom {module} import {name}\n{top}\n"
        f"def work(): pass\nwith DAG('d', {dag}):\n    {name}(task_id='t', {arguments})\n"
    )


def on_airflow_2(text):
    return text.replace("airflow.sdk", "airflow").replace(".providers.standard", "")


def moved(old, new, arguments=""):
    return source(old, arguments), source(new, arguments)


def with_asset(module):
    return (
        source(arguments="outlets=[Dataset('x')]", top=f"from {module} import Dataset"),
        source(arguments="outlets=[Asset('x')]", top="from airflow.sdk import Asset"),
    )


def database(path, name):
    return source(f"airflow.providers.{path}", f"sql='x', {name}='c'"), source(SQL, "sql='x', conn_id='c'")


CRON = "from airflow.timetables.trigger import CronTriggerTimetable as Cron"
OWN = "from airflow.sdk import BaseOperator\n{}class Own(BaseOperator):\n{} def __init__(self): pass"
REMOVED = {
    "schedule_interval": (source(dag="schedule_interval='@daily'"), source(dag="schedule='@daily'")),
    "timetable": (
        source(dag="timetable=Cron('@daily', timezone='UTC')", top=CRON),
        source(dag="schedule=Cron('@daily', timezone='UTC')", top=CRON),
    ),
    "concurrency": (source(dag="concurrency=2"), source(dag="max_active_tasks=2")),
    "default_view": (source(dag="default_view='graph'"), source()),
    "days_ago": (
        source(dag="start_date=days_ago(2)", top="from airflow.utils.dates import days_ago"),
        source(dag="start_date=pendulum.today('UTC').add(days=-2)"),
    ),
    "apply_defaults": (
        source(top=OWN.format("from airflow.utils.decorators import apply_defaults\n", " @apply_defaults\n")),
        source(top=OWN.format("", "")),
    ),
    "task_concurrency": (
        source(arguments="task_concurrency=1"),
        source(arguments="max_active_tis_per_dag=1"),
    ),
    "provide_context": (
        source(PYTHON, "python_callable=work, provide_context=True"),
        source(PYTHON, "python_callable=work"),
    ),
    "none_failed_or_skipped": (
        source(arguments="trigger_rule='none_failed_or_skipped'"),
        source(arguments="trigger_rule='none_failed_min_one_success'"),
    ),
    "datasets": with_asset("airflow.datasets"),
    "models.dataset": with_asset("airflow.models.dataset"),
    "dummy": moved("airflow.operators.dummy.DummyOperator", EMPTY),
    "dummy_operator": moved("airflow.operators.dummy_operator.DummyOperator", EMPTY),
    "star": (
        source(BASH, "bash_command='x'").replace(
            f"{STANDARD}.bash import BashOperator", "airflow.operators.bash_operator import *"
        ),
        source(BASH, "bash_command='x'"),
    ),
    "bash_operator": moved("airflow.operators.bash_operator.BashOperator", BASH, "bash_command='x'"),
    "python_operator": moved(
        "airflow.operators.python_operator.PythonOperator", PYTHON, "python_callable=work"
    ),
    "kubernetes_pod": moved(POD.replace(".pod.", ".kubernetes_pod."), POD),
    "contrib": moved("airflow.contrib.operators.kubernetes_pod_operator.KubernetesPodOperator", POD),
    "S3_hook": (
        source(top="from airflow.hooks.S3_hook import S3Hook"),
        source(top="from airflow.providers.amazon.aws.hooks.s3 import S3Hook"),
    ),
    "postgres": database("postgres.operators.postgres.PostgresOperator", "postgres_conn_id"),
    "mysql": database("mysql.operators.mysql.MySqlOperator", "mysql_conn_id"),
    "snowflake": (
        source("airflow.providers.snowflake.operators.snowflake.SnowflakeOperator", "sql='x', role='r'"),
        source(SQL, "sql='x', conn_id='snowflake_default', hook_params={'role': 'r'}"),
    ),
    "fivetran operator": (
        source("fivetran_provider.operators.fivetran.FivetranOperator", "connector_id='c'"),
        source(
            "fivetran_provider_async.operators.FivetranOperator",
            "connector_id='c', deferrable=False, wait_for_completion=False",
        ),
    ),
    "fivetran sensor": (
        source("fivetran_provider.sensors.fivetran.FivetranSensor", "connector_id='c', xcom='x'"),
        source(
            "fivetran_provider_async.sensors.FivetranSensor",
            "connector_id='c', completed_after_time='x', deferrable=False",
        ),
    ),
}
DEPRECATED = {
    "bash": moved("airflow.operators.bash.BashOperator", BASH, "bash_command='x'"),
    "Dataset": with_asset("airflow"),
}
PAIRS = REMOVED | DEPRECATED


def compiled(folder, text):
    (folder / "dag.py").write_text(text)
    return compile_paths([folder], OPTIONS)


def old_rules(result):
    return {found.rule for found in result.diagnostics if found.rule.startswith("airflow2-")}


def write_side(root, side):
    files = {name: root / str(number) / "dag.py" for number, name in enumerate(PAIRS)}
    for name, file in files.items():
        file.parent.mkdir()
        file.write_text(PAIRS[name][side])
    return files


def results_of(files):
    by_file = {result.file: result for result in compile_paths(files.values(), OPTIONS).files}
    return {name: by_file[str(file)] for name, file in files.items()}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """Of the old spellings, the modern ones, and the old ones once fixed."""
    files = write_side(tmp_path_factory.mktemp("old"), 0)
    old = results_of(files)
    for rewrite in fix_paths([str(file) for file in files.values()], Options()).rewrites:
        with open(rewrite.path, "wb") as stream:
            stream.write(rewrite.new)
    return old, results_of(write_side(tmp_path_factory.mktemp("new"), 1)), results_of(files)


@pytest.mark.parametrize("name", PAIRS)
def test_an_old_spelling_gives_the_modern_artifact(results, name):
    old, new, fixed = (side[name] for side in results)
    assert old.artifacts[0].text == new.artifacts[0].text == fixed.artifacts[0].text
    assert old_rules(old) == {"airflow2-removed" if name in REMOVED else "airflow2-deprecated"}
    assert old_rules(new) == old_rules(fixed) == set()


def test_subdags_are_an_error_that_names_the_replacement(tmp_path):
    compilation = compiled(tmp_path, source("airflow.operators.subdag.SubDagOperator"))
    (error,) = [found for found in compilation.diagnostics if found.severity == "error"]
    assert (error.rule, error.line) == ("unknown-operator", 3)
    assert "TaskGroup" in error.help


def test_sla_stays_with_a_warning(tmp_path):
    compilation = compiled(tmp_path, source(arguments="sla=pendulum.duration(hours=1)"))
    assert [found.message for found in compilation.diagnostics] == ["Airflow 3 ignores `sla`"]
    assert "sla" in json.loads(compilation.artifacts[0].text)["tasks"][0]["args"]


def test_an_old_name_in_default_args_is_ignored_as_in_airflow_3_with_a_warning(tmp_path):
    compilation = compiled(tmp_path, source(dag="default_args={'task_concurrency': 1}"))
    (warning,) = compilation.diagnostics
    assert "ignores `task_concurrency`" in warning.message
    assert "max_active_tis_per_dag" not in json.loads(compilation.artifacts[0].text)["tasks"][0].get(
        "args", {}
    )


def test_airflow_version_2_is_silent_and_writes_the_old_defaults(tmp_path):
    (tmp_path / "leoflow.yaml").write_text("airflow_version: 2")
    start = "start_date=pendulum.datetime(2024, 1, 1)"
    text = on_airflow_2(source("airflow.operators.dummy.DummyOperator", dag=start))
    compilation = compiled(tmp_path, f"{text}cron = DAG('e', schedule_interval='@daily', {start})")
    unscheduled, cron = (json.loads(artifact.text) for artifact in compilation.artifacts)
    assert compilation.diagnostics == []
    assert unscheduled["catchup"] is cron["catchup"] is True
    assert unscheduled["schedule"]["kind"] == "delta"
    assert cron["schedule"]["data_intervals"] is True


@pytest.mark.parametrize("place", ["dag", "arguments"])
def test_airflow_version_2_takes_task_concurrency_from_default_args(tmp_path, place):
    (tmp_path / "leoflow.yaml").write_text("airflow_version: 2")
    text = source(**{place: "default_args={'task_concurrency': 7}"}).replace("'d', ", "'d', schedule=None, ")
    text = on_airflow_2(text)
    old, new = (
        compiled(tmp_path, one) for one in (text, text.replace("task_concurrency", "max_active_tis_per_dag"))
    )
    assert old.artifacts[0].text == new.artifacts[0].text
    assert '"max_active_tis_per_dag": 7' in old.artifacts[0].text


def test_every_entry_leads_from_what_airflow_lacks_to_what_it_has():
    catalog = Catalog()
    targets = {*table.MODULES.values(), *(move.to for move in table.NAMES.values()), *table.CLASS_ARGUMENTS}
    assert [path for path in sorted(targets - table.FUNCTIONS.keys()) if not catalog.resolve(path)] == []
    assert [path for path in (*table.NAMES, *table.FUNCTIONS) if catalog.resolve(path)] == []


def test_every_new_argument_is_one_that_its_class_takes():
    catalog = Catalog()
    wanted = [
        (move.to, {*move.renamed.values(), *move.added, *move.gathered}) for move in table.NAMES.values()
    ]
    wanted += [
        (path, {*renames.values()} - {None, "do_xcom_push"})
        for path, renames in table.CLASS_ARGUMENTS.items()
    ]
    for path, names in wanted:
        if facts := catalog.operator(path):
            assert names <= facts.parameters.keys(), path
