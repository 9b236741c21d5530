"""Files that Airflow 3.3.2 loads and stores, right or not. Each must compile to what Airflow builds."""

import json
import subprocess
import sys
import textwrap

import pytest

from compiling import compile_paths

HEAD = """\
from datetime import datetime
from zoneinfo import ZoneInfo
from airflow.providers.standard.operators.bash import BashOperator as Bash
from airflow.providers.standard.operators.empty import EmptyOperator as Empty
from airflow.sdk import DAG, Asset, BaseOperator, Param, TaskGroup, task
"""
MAPPED = "Bash.partial(task_id='t', {}).expand(bash_command=['true'])"
ORDER = """
last = Empty(task_id="last")
with TaskGroup("group"):
    late, early = Empty(task_id="late"), Empty(task_id="early")
Empty(task_id="free")
Empty(task_id="first") >> early >> late >> last
dag.validate()
dag.check_cycle()
last.doc = " ".join(one.task_id for one in dag.topological_sort())
"""
CAUGHT = """
from airflow.sdk.exceptions import AirflowDagCycleException
a, b = Empty(task_id="a").as_setup(), Empty(task_id="b", trigger_rule="all_done")
a >> b
try:
    dag.validate()
except ValueError:
    b.trigger_rule = "all_success"
other = DAG("other", auto_register=False)
x, y = Empty(task_id="x", dag=other), Empty(task_id="y", dag=other)
x >> y >> x
for check in (other.check_cycle, other.topological_sort):
    try:
        check()
    except AirflowDagCycleException:
        Empty(task_id=check.__name__)
del other
"""
NO_TASK = """
class Own(BaseOperator):
    def __init__(self, **kwargs):
        pass
Own(task_id="t")
"""
# By name: the DAG's arguments and its body.
SOUND = {
    "order": ("", ORDER),
    "caught": ("", CAUGHT),
    "default_zone": ("", "Empty(task_id=dag.timezone.name)"),
    "zone": ("start_date=datetime(2024, 1, 1, tzinfo=ZoneInfo('Japan'))", "Empty(task_id=dag.timezone.name)"),
    "corrected": ("", "t = Empty(task_id='t')\nt.pool_slots = 2\nt.trigger_rule = 'all_done'"),
    "asset_access": ("", "Empty(task_id='t', outlets=[Asset('a', access_control={'team': ['can_read']})])"),
    "replaced_params": ("", "Empty(task_id='t').params = {'n': Param(1, type='int')}"),
}
MISBEHAVING = {
    "assigned_rule": ("", "Empty(task_id='t').trigger_rule = 'ALL_DONE'"),
    "assigned_slots": ("", "Empty(task_id='t').pool_slots = '2'"),
    "assigned_timeout": ("", "Empty(task_id='t').execution_timeout = 30"),
    "mapped_retries": ("", MAPPED.format("") + ".retries = '3'"),
    "partial_pool": ("", MAPPED.format("pool=3")),
    "partial_timeout": ("default_args={'execution_timeout': 30}", MAPPED.format("")),
    "mapped_function": ("", "@task(trigger_rule='done')\ndef t(x): pass\nt.expand(x=[1])"),
    "dag_param_name": ("params={1: 1, 'a': 2}", "Empty(task_id='t')"),
    "task_param_name": ("", "Empty(task_id='t', params={1: 1})"),
    "jinja_option": ("jinja_environment_kwargs={'trim_block': True}", "Empty(task_id='t')"),
    "no_task": ("", NO_TASK),
}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("taken")
    (root / "leoflow.yaml").write_text("features: [dynamic-mapping]\n")
    for name, (arguments, body) in (SOUND | MISBEHAVING).items():
        source = f"{HEAD}with DAG({name!r}, {arguments}) as dag:\n{textwrap.indent(body, '    ')}\n"
        (root / f"{name}.py").write_text(source)
    return root


@pytest.fixture(scope="module")
def results(root):
    found = compile_paths([str(root)], across_dags=False).files
    return {result.file.removeprefix(f"{root}/").removesuffix(".py"): result for result in found}


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_file_gets_no_finding(results, name):
    assert results[name].diagnostics == ()


@pytest.mark.parametrize("name", MISBEHAVING)
def test_what_will_misbehave_gets_one_warning(results, name):
    assert [found.rule for found in results[name].diagnostics] == ["breaks-when-run"]


def test_a_value_that_its_field_cannot_hold_is_among_the_attributes(results):
    [task] = json.loads(results["assigned_rule"].artifacts[0].text)["tasks"]
    assert task["attributes"] == {"trigger_rule": "ALL_DONE"}
    assert task["from_source"]


@pytest.mark.slow
def test_each_is_equal_under_verify(root, airflow_python, airflow_env):
    command = [sys.executable, "-P", "-m", "leoflow_compiler", "verify", "--format=json"]
    finished = subprocess.run(
        [*command, "--python", airflow_python], cwd=root, env=airflow_env, capture_output=True, text=True
    )
    files = json.loads(finished.stdout)["files"]
    assert len(files) == len(SOUND | MISBEHAVING)
    assert [file for file in files if file["outcome"] != "equal"] == []
