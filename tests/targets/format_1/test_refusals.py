"""What is refused, where, and that nothing gets past the allow-lists."""

from dataclasses import dataclass, fields
from pathlib import Path

import pytest

from leoflow_artifact.model import Dag, Schedule, Task
from leoflow_artifact.values import TAGS
from leoflow_compiler.targets.format_1 import allowed
from leoflow_compiler.targets.format_1.refusals import Uncarried
from leoflow_compiler.targets.format_1.values import plain
from leoflow_shim.api.base_arguments import BASE_DEFAULTS, TASK_FIELDS
from leoflow_shim.api.dag import OPTIONS

BASH = "BashOperator(task_id='t', bash_command='ls', {})"
POD = "from airflow.providers.cncf.kubernetes.operators.pod import KubernetesPodOperator as Pod\n"
AIRFLOW2_DAG = """\
from airflow import DAG
from airflow.operators.bash import BashOperator
with DAG("d", schedule=None):
    BashOperator(task_id="t", bash_command="true")
"""

# The case, words of the message, and how the text that is pointed at starts.
CASES = [
    ("def outer():\n    @task\n    def inner(): pass\n    inner()\nouter()", "attribute of a module", "inner()"),
    ("pull = pull()", "attribute of a module", "pull()"),
    ("@task\ndef t(*rows): pass\nt(1)", "wouldn't be passed", "t(1)"),
    ("@task\ndef t(**more): pass\nt(a=1)", "`a` wouldn't be passed", "a=1"),
    ("@task\ndef t(a, A): pass\nt(a=pull(), A=1)", "only in case", "a=pull"),
    ("PythonOperator(task_id='t', python_callable=plain, op_kwargs=pull())", "isn't written out", "op_kwargs"),
    ("load(rows=(1, 2))", "tuple", "rows="),
    ("load(rows={1: 2})", "keys aren't all text", "rows="),
    ("load(rows=[pull(), 1])", "inside another value", "rows="),
    ("load(rows=pull().map(str))", "mapped, zipped or joined", "rows="),
    ("load(rows=__file__)", "path of this checkout", "rows="),
    ("load(rows=literal('{{ ds }}'))", "would be rendered", "rows="),
    ("load('x' * 200_000)", "100 KiB", "load("),
    ("pull.override(do_xcom_push=False)()", "do_xcom_push", ""),
    ("@task(on_failure_callback=page)\ndef t(): pass\nt.override(on_failure_callback=plain)()", "would find another", ""),
    ("@task\ndef t(ti): ti.xcom_pull('pull', key='k')\npull() >> t()", "only return values", "ti.xcom_pull"),
    ("@task\ndef t(ti): ti.xcom_pull('pull')\npull() >> EmptyOperator(task_id='e') >> t()", "directly upstream", "ti.xcom_pull"),
    ("@task\ndef t(prev_start_date_success): pass\nt()", "context has no", "prev_start"),
    ("@task.virtualenv\ndef t(): pass\nt()", "no @task.virtualenv", "t()"),
    ("@task.short_circuit\ndef t(): pass\nt()", "skips other tasks", "t()"),
    ("@task_group\ndef g(a): pass\ng.expand(a=[1]); pull()", "is mapped", ""),
    ("BashOperator(task_id='t', bash_command=pull())", "a task's result", "bash_command"),
    ("BashOperator(task_id='t', bash_command='echo {{ outlets }}')", "context has no `outlets`", "bash_command"),
    ("BashOperator(task_id='t', bash_command='echo {{ execution_date }}')", "Airflow 3 has no", "bash_command"),
    ("Sql(task_id='t', sql='{% include \"a\" %}')", "reads another file", "sql="),
    ("Sql(task_id='t', sql='a', database=pull(), autocommit=pull())", "resolves none", "autocommit"),
    ("t = Sql(task_id='t', sql='a'); t.extra = 1", "assigned after", ""),
    (BASH.format("retries=101"), "from 0 to 100", "retries"),
    (BASH.format("skip_on_exit_code=3"), "skip_on_exit_code", "skip_on"),
    (BASH.format("env={'A': '{{ ds }}'}, append_env=True"), "fixed text", "env="),
    (BASH.format("params={'a': Param(1, minimum=0)}"), "has to be checked", "params"),
    ("os.environ['A'] = '1'; " + BASH.format(""), "doesn't load that file", "BashOperator"),
    ("pull(); " + BASH.format("start_date=datetime(2025, 1, 1)"), "own `start_date`", "start_date"),
    ("FileSensor(task_id='t', filepath='a', never_fail=True)", "never_fail", "never_fail"),
    ("from airflow.operators.dummy import DummyOperator; pull()", "Airflow 3 has no", ""),
    ("from airflow.providers.standard.sensors.external_task import ExternalTaskSensor as S\nS(task_id='t', external_dag_id='d')", "Airflow's database", "S("),
    ({"body": POD + "Pod(task_id='t', image='i')", "config": "connectors: [cncf.kubernetes]"}, "starts a pod", "Pod("),
    ({"body": "load.expand(rows=[1])", "config": "features: [dynamic-mapping]"}, "is mapped", ""),
    ("try: import ujson\nexcept ImportError: pull()", "imports.ujson", ""),
    ({"body": "if sys.version_info >= (3, 9): pull()", "config": "python_version: '3.10'"}, "python.version", ""),
    ("pass", "no tasks", "DAG("),
    ({"dag": "start_date=datetime.now()"}, "only at run time", "start_date"),
    ({"dag": "default_args={'start_date': datetime.now()}"}, "only at run time", "'start_date'"),
    ({"dag": "schedule=[Asset('a')]"}, "by assets", "schedule"),
    ({"dag": "schedule='@continuous', max_active_runs=1"}, "continuous", "schedule"),
    *(({"dag": f"schedule='{line}'"}, "can't read the cron", "schedule") for line in ("0 0 * * 7", "0 22-2 * * *", "0 0 * * 1#2", "* * * * * 5")),
    ({"dag": "schedule=CronDataIntervalTimetable('@daily', 'UTC')"}, "data interval", "schedule"),
    ({"dag": "template_searchpath='/opt/sql'"}, "template_searchpath", "template_searchpath"),
    ({"dag": "params={'a': datetime(2025, 1, 1)}"}, "params.a", "params"),
    ({"config": "airflow_version: 2", "files": {"dag.py": AIRFLOW2_DAG}}, "pods run Airflow 3", "2"),
    ({"config": "dag_id: d\ntasks: {pull: {size: 2000}}"}, "from 1 to 1024", "2000"),
    ({"config": "dag_id: d\ntasks: {pull: {execution: {image_pull_policy: Often}}}"}, "tasks.pull.execution", "Often"),
]  # fmt: skip


@pytest.fixture(scope="module")
def results(compile_cases):
    return compile_cases([case for case, _, _ in CASES])


@pytest.mark.parametrize("number", range(len(CASES)))
def test_a_refusal_is_located_and_has_a_way_out(results, number):
    _, words, start = CASES[number]
    diagnostics = results[number].diagnostics
    found = [one for one in diagnostics if one.rule == "unsupported-by-target" and words in one.message]
    assert found, diagnostics
    assert (
        Path(found[0].file)
        .read_text()
        .splitlines()[found[0].line - 1][found[0].column - 1 :]
        .startswith(start)
    )
    assert found[0].help and not results[number].artifacts
    assert not [one for one in diagnostics if "features:" in one.help or one.rule == "airflow2-removed"]


def test_one_line_that_makes_many_tasks_is_refused_once(compile_cases):
    case = {"dag": "default_args={'depends_on_past': True}", "body": "for n in range(3): load(n)"}
    (found,) = compile_cases([case])[0].diagnostics
    assert "task `load` and 2 more: `depends_on_past`" in found.message


def test_a_file_that_stops_early_gets_no_refusals_for_what_it_never_reached(compile_cases):
    for result in compile_cases(["pull(); 1 / 0", "1 / 0"]):
        assert [found.rule for found in result.diagnostics] == ["load-error"]


def test_every_field_of_the_model_is_decided_on():
    for kind in (Dag, Task):
        translated, left_out = allowed.TRANSLATED[kind], allowed.LEFT_OUT[kind].keys()
        assert sorted([*translated, *left_out]) == sorted(spec.name for spec in fields(kind))
    assert list(allowed.unlisted_fields(Schedule("cron", delta=1))) == ["delta"]


def test_a_new_field_is_refused_once_it_is_set(monkeypatch):
    @dataclass(frozen=True)
    class Newer(Task):
        urgent: bool = False

    monkeypatch.setitem(allowed.TRANSLATED, Newer, allowed.TRANSLATED[Task])
    monkeypatch.setitem(allowed.LEFT_OUT, Newer, allowed.LEFT_OUT[Task])
    assert list(allowed.unlisted_fields(Newer("t", "bash"))) == []
    assert list(allowed.unlisted_fields(Newer("t", "bash", urgent=True))) == ["urgent"]


def test_every_argument_is_written_or_refused_or_listed(compile_cases):
    special = {
        "weight_rule": "'upstream'", "priority_weight": "5", "max_active_tis_per_dag": "2", "max_active_tis_per_dagrun": "2",
        "start_date": "datetime(2025, 1, 1)", "end_date": "datetime(2030, 1, 1)", "resources": "{'cpus': 2}", "executor_config": "{'a': 1}",
        "inlets": "[Asset('a')]", "outlets": "[Asset('a')]", "max_retry_delay": "5, retry_exponential_backoff=0", "retry_exponential_backoff": "2",
        "dagrun_timeout": "timedelta(1)", "max_consecutive_failed_dag_runs": "2", "access_control": "{'a': {'can_read'}}",
        "allowed_run_types": "['manual']", "jinja_environment_kwargs": "{'trim_blocks': True}", "template_searchpath": "'/opt'", "is_paused_upon_creation": "True",
        "user_defined_macros": "{'a': 1}", "user_defined_filters": "{'a': page}", "deadline": "sdk.DeadlineAlert(sdk.DeadlineReference.DAGRUN_QUEUED_AT, timedelta(1), sdk.SyncCallback(page))",
    }  # fmt: skip

    def given(name, default):
        other = "page" if "callback" in name or "execute" in name else "'x'"
        return f"{name}={special.get(name, not default if isinstance(default, bool) else other)}"

    listed = (
        allowed.DESCRIPTIVE_TASK_ARGUMENTS | allowed.INERT_TASK_ARGUMENTS | allowed.DESCRIPTIVE_DAG_OPTIONS
    )
    # The cap acts only on a delay that grows.
    listed |= {*TASK_FIELDS, "max_retry_delay"}
    cases = {
        f"DAG {name}": {"dag": given(name, OPTIONS[name]), "body": "Sql(task_id='t', sql='a')"}
        for name in OPTIONS.keys() - listed
    }
    cases |= {
        name: f"Sql(task_id='t', sql='a', {given(name, BASE_DEFAULTS[name])})"
        for name in BASE_DEFAULTS.keys() - listed
    }
    usual, *results = compile_cases(["Sql(task_id='t', sql='a')", *cases.values()])
    for name, result in zip(cases, results, strict=True):
        refused = any(one.rule == "unsupported-by-target" for one in result.diagnostics)
        assert refused or result.artifacts, (name, result.diagnostics)
        assert refused or result.artifacts[0].text != usual.artifacts[0].text, name


@pytest.mark.parametrize("tag", sorted(set(TAGS) - {"$file", "$dict", "$literal"}))
def test_no_tagged_value_passes_for_plain_json(tag):
    with pytest.raises(Uncarried):
        plain([{"inside": {tag: "x"}}])
