"""The rules about one sensor, skips and Fivetran, beyond their own snippets."""

import textwrap

import pytest

from compiling import compile_paths
from leoflow_compiler.analysis.schedules import can_meet

IMPORTS = """\
import os
from datetime import timedelta
from airflow.providers.standard.operators.empty import EmptyOperator as Empty
from airflow.providers.standard.operators.latest_only import LatestOnlyOperator
from airflow.providers.standard.operators.python import BranchPythonOperator
from airflow.providers.standard.sensors.filesystem import FileSensor
from airflow.providers.standard.sensors.time_delta import TimeDeltaSensor
from airflow.sdk import DAG, BaseSensorOperator, chain, task
def wait(name="wait", **more):
    return FileSensor(task_id=name, filepath="a", **more)
"""
CONFIG = "features: [deferrable, dynamic-mapping]\nignore: [undeclared-provider, undeclared-import]\n"
NO_TIMEOUT, OUTLIVES = "sensor-without-timeout", "sensor-outlives-schedule"
MODE, CONFLICT = "sensor-mode", "sensor-timeout-conflict"


@pytest.fixture
def findings(project):
    def check(body, dag="", config=""):
        source = f'{IMPORTS}with DAG("d", {dag}):\n{textwrap.indent(textwrap.dedent(body), "    ")}\n'
        compilation = compile_paths([project({"dag.py": source, "leoflow.yaml": CONFIG + config})])
        assert not compilation.failed, compilation.diagnostics
        return compilation.diagnostics

    return check


def own_sensor(member):
    return f"class Own(BaseSensorOperator):\n    {member}\nOwn(task_id='a')"


@pytest.mark.parametrize(
    ("body", "dag", "rules"),
    [
        ("for n in range(200): wait(f'w{n}', mode='reschedule')", "", [NO_TIMEOUT]),
        ("wait(timeout=None)", "", [NO_TIMEOUT]),
        ("wait(deferrable=True)", "", [NO_TIMEOUT]),
        ("wait(timeout=timedelta(days=7), mode='reschedule')", "", []),
        ("wait()", "default_args={'timeout': 60}", []),
        ("wait()", "default_args={'timeout': 3600}", [MODE]),
        ("wait(timeout=int(os.environ['T']))", "schedule='@hourly'", []),
        ("wait(timeout=30, poke_interval=int(os.environ['T']))", "", []),
        ("task.sensor(lambda: True, task_id='a')()", "", [NO_TIMEOUT]),
        ("task.sensor(lambda: True, task_id='a', timeout=3600)()", "", [MODE]),
        ("task.sensor(lambda timeout: True, task_id='a').expand(timeout=[1])", "", [NO_TIMEOUT]),
        ("FileSensor.partial(task_id='a').expand(filepath=['a'])", "", [NO_TIMEOUT]),
        ("FileSensor.partial(task_id='a', timeout=3600).expand(filepath=['a'])", "", [MODE]),
        ("FileSensor.partial(task_id='a', filepath='a').expand(timeout=[60])", "", []),
        ("FileSensor.partial(task_id='a').expand_kwargs([{'filepath': 'a', 'timeout': 60}])", "", []),
        ("wait().timeout = 60", "", []),
        (own_sensor("def poke(self, context): ..."), "", [NO_TIMEOUT]),
        (own_sensor("def __init__(self, **kw): super().__init__(timeout=60, **kw)"), "", []),
        (own_sensor("def execute(self, context): ..."), "", []),
        ("from acme import AcmeSensor\nAcmeSensor(task_id='a')", "", []),
        ("TimeDeltaSensor(task_id='a', delta=timedelta(minutes=1))", "schedule='@daily'", []),
        ("TimeDeltaSensor(task_id='a', delta=timedelta(hours=1))", "", [MODE]),
        ("wait(timeout=3600, deferrable=True)", "schedule='@hourly'", []),
        ("wait(timeout=3601, deferrable=True)", "schedule='@hourly'", [OUTLIVES]),
        ("wait(timeout=600)", "schedule=timedelta(minutes=5)", [OUTLIVES]),
        ("wait(timeout=600)", "schedule='0 0 30 2 *'", []),
        ("wait(timeout=600, mode='reschedule', poke_interval=5, exponential_backoff=True)", "", []),
        ("wait(timeout=10, exponential_backoff=True)", "", []),
        ("wait(timeout=0)", "", []),
        ("wait(timeout=10)", "", [CONFLICT]),
        ("wait(timeout=600, execution_timeout=timedelta(minutes=5))", "", [CONFLICT]),
        (
            "wait(timeout=7200, mode='reschedule')",
            "default_args={'execution_timeout': timedelta(hours=1)}",
            [],
        ),
        ("wait(deferrable=True, execution_timeout=timedelta(hours=1))", "", []),
    ],
)
def test_a_sensor_is_judged_by_the_settings_that_it_ends_up_with(findings, body, dag, rules):
    assert [found.rule for found in findings(body, dag)] == rules


def test_a_class_brings_its_own_defaults(findings):
    body = """
        from airflow.providers.databricks.sensors.databricks import DatabricksSQLStatementsSensor
        DatabricksSQLStatementsSensor(task_id="a", warehouse_id="w", statement_id="s", mode="reschedule")
    """
    (found,) = findings(body, "schedule='*/20 * * * *'")
    assert found.message.endswith(
        "may wait 1 hour, but a run starts every 20 minutes, so up to 3 runs pile up"
    )


@pytest.mark.parametrize(
    ("module", "call", "rules"),
    [
        ("amazon.aws.sensors.batch", "BatchSensor(", []),
        ("google.cloud.sensors.dataflow", "DataflowJobAutoScalingEventsSensor(", []),
        ("google.cloud.sensors.dataflow", "DataflowJobMessagesSensor(timeout=600, ", [NO_TIMEOUT]),
    ],
)
def test_a_deferred_sensor_is_judged_by_the_limit_that_its_class_heeds(findings, module, call, rules):
    body = f"from airflow.providers.{module} import {call.partition('(')[0]}\n"
    assert [
        found.rule for found in findings(f"{body}{call}task_id='a', job_id='j', deferrable=True)")
    ] == rules


def test_a_deployments_own_default_timeout_is_respected(findings):
    assert findings("wait()", config="compile: {config: {sensors.default_timeout: 600}}") == []


@pytest.mark.parametrize(
    ("mine", "other", "earlier_by", "meet"),
    [
        (("0 6 * * *", "UTC"), ("0 4 * * *", "UTC"), 7200, True),
        (("0 6 * * *", "UTC"), ("0 4 * * *", "UTC"), -7200, False),
        (("*/5 * * * *", "UTC"), ("0 0 1 1 *", "UTC"), 0, True),
        (("0 0 * * 1", "UTC"), ("0 0 1 1 *", "UTC"), 0, True),
        (("0 0 * * 1", "UTC"), ("0 0 * * 2", "UTC"), 0, False),
        (("0 6 * * *", "Europe/Lisbon"), ("0 5 * * *", "UTC"), 0, True),
        (("0 6 * * *", "Asia/Tokyo"), ("0 6 * * *", "UTC"), 0, False),
    ],
)
def test_two_crons_meet_if_they_ever_do(mine, other, earlier_by, meet):
    assert can_meet(*mine, *other, earlier_by) is meet


def branch(returned, wiring):
    return (
        f"@task.branch\ndef choose(ds):\n    return {returned}\n"
        "pick = choose()\na, b, c, join, end = (Empty(task_id=n) for n in 'a b c join end'.split())\n"
        + wiring
    )


@pytest.mark.parametrize(
    ("body", "joins"),
    [
        (branch("'a' if ds else 'b'", "pick >> [a, b]; a >> c; [c, b] >> join >> end; a >> end"), ["join"]),
        (branch("'a' if ds else 'join'", "pick >> [a, join]; a >> join"), ["join"]),
        (branch("ds", "pick >> [a, b] >> join"), ["join"]),
        (branch("['a', 'b'] if ds else 'c'", "pick >> [a, b, c]; [a, b] >> join"), []),
        (branch("['a', 'b'] if ds else None", "pick >> [a, b] >> join"), []),
        (branch("ds", "pick >> [a, b, c]; [a, b] >> join"), []),
        (branch("'a' if ds else 'end'", "pick >> [a, end]; a >> [b, c] >> join"), []),
        (
            "LatestOnlyOperator(task_id='l') >> [wait('a'), wait('b')] >> Empty(task_id='j')",
            [],
        ),
        ("[wait('a', soft_fail=True), wait('b', soft_fail=True)] >> Empty(task_id='j')", ["j"]),
        ("[wait('a', soft_fail=True) >> Empty(task_id='x'), wait('b')] >> Empty(task_id='j')", ["j"]),
        ("[wait('a', soft_fail=True), wait('b')] >> Empty(task_id='j', trigger_rule='all_success')", []),
        ("[wait('a', soft_fail=bool(os.getenv('S'))), wait('b')] >> Empty(task_id='j')", []),
        ("wait('gate', soft_fail=True) >> [wait('a'), wait('b')] >> Empty(task_id='j')", []),
    ],
)
def test_only_the_first_join_that_a_skip_reaches_is_reported(findings, body, joins):
    found = findings(body, "default_args={'timeout': 60}")
    assert [one.message.split("`")[1] for one in found if one.rule == "skip-cascade"] == joins


def test_a_long_chain_of_branches_and_sensors_needs_no_recursion(findings):
    body = """
        last = Empty(task_id="start")
        for n in range(400):
            pick = BranchPythonOperator(task_id=f"pick{n}", python_callable=str)
            arms = [wait(f"a{n}", timeout=60, soft_fail=True), Empty(task_id=f"b{n}")]
            last = last >> pick >> arms >> Empty(task_id=f"join{n}")
    """
    assert [found.rule for found in findings(body)] == ["skip-cascade"]


OLD = "from fivetran_provider.operators.fivetran import *\nfrom fivetran_provider.sensors.fivetran import *"
NEW = "from fivetran_provider_async.operators import *\nfrom fivetran_provider_async.sensors import *"


@pytest.mark.parametrize(
    ("imports", "sensor", "problem"),
    [
        (OLD, "connector_id='crm'", "misses the sync"),
        (OLD, "connector_id='crm', xcom='{{ ti.xcom_pull(\"start\") }}'", None),
        (NEW, "connector_id='crm'", "waits for another sync"),
        (NEW, "connector_id='ads'", None),
        (NEW, "connector_id=os.environ['C']", None),
    ],
)
def test_a_fivetran_sensor_needs_the_hand_off_in_either_package(findings, imports, sensor, problem):
    imports = imports.replace("*", "FivetranOperator", 1).replace("*", "FivetranSensor")
    start = "FivetranOperator(task_id='start', connector_id='crm') >> Empty(task_id='between')"
    found = findings(f"{imports}\n{start} >> FivetranSensor(task_id='wait', {sensor})")
    messages = [one.message for one in found if one.rule == "fivetran-missed-sync"]
    assert [problem in message for message in messages] == ([True] if problem else [])
