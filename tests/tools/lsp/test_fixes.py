"""Quick fixes of real findings. In a case, `«old→new»` marks what the fix changes."""

import re
from dataclasses import replace

import pytest
import yaml
from pygls.workspace import PositionCodec

from compiling import compile_paths
from editor import edited
from leoflow_compiler.project.config.model import Config
from leoflow_compiler.tools.lsp import fixes
from leoflow_compiler.tools.lsp.text import Text

HEAD = """\
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, TaskGroup, Variable
"""
BASH = "airflow.providers.standard.operators.bash"


def task(arguments, dag=""):
    return HEAD + f'with DAG("orders", {dag}):\n    BashOperator(task_id="😀"[1:] + "a", {arguments})\n'


RENAMES = {
    "keyword": task('bash_command="x", «retrys→retries»=len("retrys")  # retrys\n'),
    "value": task('bash_command="x", trigger_rule="«All_Sucess→all_success»"'),
    "dict_key": task('bash_command="x"', 'default_args={"«retrie→retries»": 1}'),
    "dict_call": task('bash_command="x"', "default_args=dict(«retrie→retries»=1)"),
    "template": task('bash_command="dss {{ «dss→ds» }} {{ «dss→ds» }}"'),
    "f_string": "dss = 1\n" + task('bash_command=f"{dss} {{{{ «dss→ds» }}}}"'),
    "bare_param": task('bash_command="{{ params.zone }} {{ «zone→params.zone» }}"', 'params={"zone": 1}'),
    "param": task('bash_command="{{ params.«regoin→region» }}"', 'params={"region": 1}'),
    "pull": task("bash_command=\"{{ ti.xcom_pull('«lod→load»') }}\"")
    + '    BashOperator(task_id="load", bash_command="x")\n',
    "import": (
        f"from {BASH} import «BashOperater→BashOperator»  # BashOperater\n"
        "make = «BashOperater→BashOperator»\n"
        "def other(BashOperater):\n    return BashOperater\n"
    ),
    "import_as": f"from {BASH} import «BashOperater→BashOperator» as Bash\nBash\n",
    "taken_name": f"from {BASH} import «→BashOperator as »BashOperater\nBashOperator = BashOperater\n",
    "module": "from airflow.providers.standard.operators.«bsh→bash» import BashOperator\n",
    "module_of_two": "from airflow.providers.standard.«operatrs→operators» import bash, empty\n",
    "attribute": f"import {BASH} as b\nb.«BashOperater→BashOperator»(task_id='a')\n",
    "own_module": "import airflow, «helpres→helpers»\n«helpres→helpers».x\n",
}
IGNORES = {
    "clause": "if not 1:\n\tpass\n«→# leoflow: ignore[assumed-unset]\n»elif (\n  Variable.get('a', None)):\n\tpass\n",
    "string": "if 1:\n«→\t# leoflow: ignore[assumed-unset]\n»\tx = '''\n''', [1 for _ in Variable.get('a', '')]\n",
    "decorated": (
        "«→# leoflow: ignore[assumed-unset]\n»@staticmethod\n"
        "def f(a=[1 for _ in Variable.get('a', '')]): pass\n"
    ),
}
PINS = {
    "two": (
        "DAG(Variable.get('a: `b`') + os.environ['C'])",
        {"variables": {"a: `b`": "..."}, "env": {"C": "..."}},
    ),
    "clock": ("DAG(str(datetime.date.today()))", {"clock": "2025-01-01T00:00:00Z"}),
    "call": ("for _ in requests.get('u').json(): DAG('a')", {"calls": {"requests.get('u').json()": ["..."]}}),
}
_MARK = re.compile("«(.*?)→(.*?)»", re.DOTALL)


def as_saved_on_windows(source):
    return "\ufeff" + source.replace("\n", "\r\n")


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    """By case, its text and its findings."""
    root = tmp_path_factory.mktemp("fixes").resolve()
    (root / "helpers.py").write_text("x = 1\n")
    (root / "leoflow.yaml").write_text("dependencies: [requests]\n")
    sources = RENAMES | {name: HEAD + source for name, source in IGNORES.items()}
    for name, (source, _) in PINS.items():
        sources[name] = f"import datetime, os, requests\n{HEAD}{source}\n"
    texts = {}
    for name, source in sources.items():
        path = root / f"case_{name}.py"
        source = as_saved_on_windows(_MARK.sub(r"\1", source).replace("orders", name))
        path.write_bytes(source.encode())
        texts[name] = Text(str(path), source, PositionCodec())
    results = {one.file: one for one in compile_paths([text.path for text in texts.values()]).files}
    return {name: (text, results[text.path].diagnostics) for name, text in texts.items()}


def applied(text, fix):
    source = text.source
    for edit in reversed(fix.edits):
        source = edited(source, edit)
    return source


@pytest.mark.parametrize("name", RENAMES)
def test_only_the_misspelt_name_changes(found, name):
    text, findings = found[name]
    offered = []
    for one in findings:
        offered += fixes.suggested_names(replace(one, message="", help=""), one.span, text)
    assert offered, findings
    expected = _MARK.sub(r"\2", RENAMES[name]).replace("orders", name)
    assert applied(text, offered[0]) == as_saved_on_windows(expected)


@pytest.mark.parametrize("name", IGNORES)
def test_the_comment_goes_above_the_statement(found, name):
    text, [finding] = found[name]
    [fix] = fixes.ignoring(finding, Config("/"), text)
    assert applied(text, fix) == as_saved_on_windows(HEAD + _MARK.sub(r"\2", IGNORES[name]))


@pytest.mark.parametrize("name", PINS)
def test_a_pin_is_added(found, name):
    [finding] = [one for one in found[name][1] if one.rule == "runtime-shape"]
    settings = Text("leoflow.yaml", "", PositionCodec())
    [fix] = fixes.in_settings(replace(finding, message="", help=""), settings)
    assert yaml.safe_load(applied(settings, fix)) == {"compile": PINS[name][1]}


def test_a_misspelt_secret_is_not_kept_for_a_fix(project):
    source = "import os\n" + task('bash_command="x", trigger_rule=os.environ["RULE"]')
    root = project(
        {"leoflow.yaml": "compile: {env_file: a.env}", "a.env": "RULE=all_sucess9", "dag.py": source}
    )
    [finding] = compile_paths([root]).diagnostics
    assert finding.rule == "invalid-trigger-rule"
    assert "all_sucess9" not in repr(finding)
