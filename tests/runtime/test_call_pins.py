"""Pins of calls' results and of the clock, and conditions that only raise."""

import json
import re

import pytest
import yaml

from compiling import compile_paths
from leoflow_artifact.document import from_document
from leoflow_artifact.real.compare import Difference
from leoflow_compiler.core.diagnostics import UsageError
from leoflow_compiler.project.config.model import Options
from leoflow_runner.core import mismatch

PACKAGES = {"dependencies": ["acme", "requests", "boto3", "django", "psycopg2", "pydantic", "sqlalchemy"]}
PRELUDE = (
    "import datetime as dt, functools, json, logging, os, subprocess, time, urllib.request\n"
    "import acme, boto3, helpers, pendulum, psycopg2, requests\n"
    "from airflow.sdk import DAG, Variable\n"
    "from airflow.providers.standard.operators.bash import BashOperator\n"
)
ENDING = """
with DAG({name!r}):
    for name in names:
        BashOperator(task_id=f"t_{{name}}", bash_command=name)
"""
HELPERS = """
import functools, requests
from django.db import models

class Region(models.Model):
    pass

def codes():
    return [row.code for row in Region.objects.all()]

def fetch(path):
    response = requests.get(f"https://x.test/{path}", timeout=5)
    response.raise_for_status()
    return response.json()

@functools.lru_cache
def sources():
    return fetch("sources")
"""
AB = ["a", "b"]
# Each snippet, the key that its error proposes, and a value that gives the tasks `t_a` and `t_b`.
PROPOSED = {
    "names = acme.regions()": ("acme.regions", AB),
    "from acme import REGIONS as names": ("acme.REGIONS", AB),
    "names = acme.SETTINGS.keys()": ("acme.SETTINGS.keys", AB),
    "names = acme.Store().keys('*')": ("acme.Store().keys('*')", AB),
    "names = requests.get('u').json()['all']": ("requests.get('u').json()", {"all": AB}),
    "names = requests.get('v').text.split(',')": ("requests.get('v').text", "a,b"),
    "names = helpers.fetch('one')": ("requests.get('https://x.test/one').json()", AB),
    "names = helpers.codes()": ("helpers.codes", AB),
    "names = helpers.sources()": ("helpers.sources", AB),
    "names = [row.code for row in helpers.Region.objects.filter(on=True)]": (
        "helpers.Region.objects.filter(on=True)",
        [{"code": "a"}, {"code": "b"}],
    ),
    "c = psycopg2.connect().cursor()\nc.execute('select 1\\n  from t')\nnames = [n for n, in c.fetchall()]": (
        "psycopg2.connect().cursor().execute('select 1 from t').fetchall()",
        [["a"], ["b"]],
    ),
    "names = json.loads(boto3.client('sm').get_secret_value(SecretId='r')['SecretString'])": (
        "boto3.client('sm').get_secret_value(SecretId='r')",
        {"SecretString": '["a", "b"]'},
    ),
    "with urllib.request.urlopen('http://x.test') as r: names = json.load(r)": (
        "json.load(urllib.request.urlopen('http://x.test'))",
        AB,
    ),
    "names = subprocess.check_output(['ls'], text=True).split()": (
        "subprocess.check_output(['ls'], text=True)",
        "a b",
    ),
}
# Each reading of the clock, and what it gives at 23:30 UTC on 31 March 2025.
READINGS = {
    "dt.date.today()": "2025-03-31",
    "dt.datetime.now().hour": "23",
    "dt.datetime.now(pendulum.timezone('Asia/Tokyo')).day": "1",
    "pendulum.yesterday('UTC').day": "30",
    "pendulum.now().add(days=1).month": "4",
    "time.strftime('%Y%m')": "202503",
    "int(time.time())": "1743463800",
}
PASSING = [
    "if acme.token() is None: raise ValueError",
    "assert acme.token(), 'no token'",
    "if not os.getenv('U') or not Variable.get('v'):\n  logging.error('x')\n  raise ValueError",
    "if os.environ['U'].isdigit(): pass\nelse: raise ValueError",
]
# In a function named `token`.
RETURNING = [
    "if value := acme.token(): return value\n  raise ValueError",
    "value = acme.token()\n  if value is not None: return value\n  logging.error('x')\n  raise ValueError",
    "if not names: return 1\n  elif acme.token(): return 2\n  raise ValueError",
    "for _ in 'ab':\n    if acme.token(): continue\n    raise ValueError",
]
FIELDS = "import pydantic\nclass M(pydantic.BaseModel): a: int\nnames = M(a=1).model_fields.items()"
IN_FUNCTION = "def token():\n  {}\ntoken()"
REFUSED = {
    IN_FUNCTION.format("if acme.token(): return 1\n  if acme.other(): return 2\n  raise ValueError"): "calls",
    IN_FUNCTION.format("if acme.token(): return 1\n  names.clear()\n  raise ValueError"): "calls",
    "if acme.token() is None:\n  acme.x = names = []": "calls",
    "u = os.getenv('U')\nassert u\nif u == 'a': names = []": "env: {U:",
    "u = os.getenv('U')\nif u == 'a': names = []\nassert u": "env: {U:",
    "names = range(dt.date.today().day)": "clock",
}
SECRET = """
def secret(name):
    value = boto3.client("secretsmanager").get_secret_value(SecretId=name).get("SecretString")
    if value is None:
        raise ValueError(name)
    return value

names = []
with DAG("job") as dag:
    BashOperator(task_id="go", bash_command="run", env={"ROLE": secret("role")})
"""


def compiled(root, snippets, settings, options=None):
    """The result of each snippet, which sets `names`."""
    (root / "leoflow.yaml").write_text(yaml.safe_dump(PACKAGES | settings))
    (root / "helpers.py").write_text(HELPERS)
    files = {}
    for number, snippet in enumerate(snippets):
        files[snippet] = root / f"case{number}.py"
        files[snippet].write_text(PRELUDE + "names = 'a'\n" + snippet + ENDING.format(name=f"case{number}"))
    results = compile_paths(list(map(str, files.values())), options, across_dags=False).files
    by_file = {result.file: result for result in results}
    return {snippet: by_file[str(file)] for snippet, file in files.items()}


def document(result):
    assert result.artifacts, result.diagnostics
    return json.loads(result.artifacts[-1].text)


def ids(result):
    return [task["task_id"] for task in document(result)["tasks"]]


def error(result):
    (found,) = [one for one in result.diagnostics if one.severity == "error"]
    return found


def proposal(result):
    return yaml.safe_load(re.search("`(compile: .*?})`", error(result).help)[1])["compile"]


@pytest.fixture(scope="module")
def unpinned(tmp_path_factory):
    model = "import sqlalchemy\nM = type('M', (sqlalchemy.orm.declarative_base(),), {'id': 1})"
    snippets = [*PROPOSED, *PASSING, *map(IN_FUNCTION.format, RETURNING), *REFUSED, SECRET, FIELDS, model]
    results = compiled(tmp_path_factory.mktemp("unpinned"), snippets, {})
    return results | {"model": results[model]}


@pytest.fixture(scope="module")
def pasted(tmp_path_factory, unpinned):
    calls = {}
    for snippet, (_, value) in PROPOSED.items():
        calls |= dict.fromkeys(proposal(unpinned[snippet])["calls"], value)
    clock = "names = range(dt.date.today().day)"
    snippets = [*PROPOSED, "names = helpers.fetch('two')", "names = [f'{dt.date.today().day}']"]
    settings = {"calls": calls} | proposal(unpinned[clock])
    return compiled(tmp_path_factory.mktemp("pasted"), snippets, {"compile": settings})


@pytest.mark.parametrize("snippet", PROPOSED)
def test_the_proposed_pin_compiles_and_only_the_shape_sees_it(unpinned, pasted, snippet):
    key, value = PROPOSED[snippet]
    assert list(proposal(unpinned[snippet])["calls"]) == [key]
    assert ids(pasted[snippet]) == ["t_a", "t_b"]
    artifact = document(pasted[snippet])
    assert artifact["assumes"] == {"calls": {key: json.dumps(value)}}
    assert all("$runtime" in task["args"]["bash_command"] for task in artifact["tasks"])


@pytest.mark.parametrize(
    ("snippet", "form"),
    [
        ("names = acme.regions()", ["..."]),
        ("names = helpers.sources()", ["..."]),
        ("names = requests.get('u').json()['all']", {"...": "..."}),
        ("names = requests.get('v').text.split(',')", "..."),
        # The loop is inside the function, and says nothing of what that returns.
        ("names = helpers.codes()", "..."),
    ],
)
def test_the_proposed_pin_has_no_form_that_the_result_may_lack(unpinned, snippet, form):
    assert list(proposal(unpinned[snippet])["calls"].values()) == [form]


def test_a_library_that_runs_well_is_proposed_in_place_of_a_pin(unpinned):
    assert "`real_imports: [pydantic]`" in error(unpinned[FIELDS]).help
    assert "calls" not in error(unpinned[FIELDS]).help


def test_a_proposed_pin_serves_no_call_with_other_arguments(pasted):
    assert "x.test/two" in error(pasted["names = helpers.fetch('two')"]).help


def test_the_proposed_clock_compiles_and_a_run_blames_it(pasted):
    result = pasted["names = [f'{dt.date.today().day}']"]
    assert ids(result) == ["t_1"]
    refusal = mismatch.changed(from_document(document(result)), [Difference("t_1", "exists", True, False)])
    assert "the pin of the clock" in str(refusal)


def test_readings_of_a_pinned_clock(tmp_path):
    snippets = {f"names = [str({reading})]": shown for reading, shown in READINGS.items()}
    beyond = ["names = [str(time.monotonic())]", "names = [str(pendulum.now().is_past())]"]
    results = compiled(tmp_path, [*snippets, *beyond], {"compile": {"clock": "2025-04-01T01:30:00+02:00"}})
    for snippet, shown in snippets.items():
        assert ids(results[snippet]) == [f"t_{shown}"]
        artifact = document(results[snippet])
        assert artifact["assumes"] == {"clock": {"now": "2025-03-31T23:30:00+00:00"}}
        assert "$runtime" in artifact["tasks"][0]["args"]["bash_command"]
    assert [error(results[snippet]).rule for snippet in beyond] == ["runtime-shape"] * 2


@pytest.mark.parametrize("snippet", PASSING)
def test_a_condition_that_only_raises_is_taken_to_pass(unpinned, snippet):
    artifact = document(unpinned[snippet])
    assert artifact["assumes"] == {"guards": {artifact["dag_id"]: None}}
    assert not unpinned[snippet].diagnostics


@pytest.mark.parametrize("body", RETURNING)
def test_a_condition_that_returns_before_a_raise_is_taken_to_pass(unpinned, body):
    result = unpinned[IN_FUNCTION.format(body)]
    artifact = document(result)
    assert artifact["assumes"] == {"guards": {f"{artifact['dag_id']}.token": None}}
    assert not result.diagnostics


@pytest.mark.parametrize("snippet", REFUSED)
def test_other_conditions_still_need_a_pin(unpinned, snippet):
    assert f"`compile: {{{REFUSED[snippet]}" in error(unpinned[snippet]).help


def test_a_secret_at_top_level_stays_a_runtime_value(unpinned):
    artifact = document(unpinned[SECRET])
    assert "get_secret_value(SecretId='role')" in artifact["tasks"][0]["args"]["env"]["ROLE"]["$runtime"]
    assert [name.rpartition(".")[2] for name in artifact["assumes"]["guards"]] == ["secret"]
    assert not unpinned[SECRET].diagnostics


def test_type_takes_a_base_that_is_not_imported(unpinned):
    assert ids(unpinned["model"]) == ["t_a"]


def test_files_bare_names_and_profiles(tmp_path):
    (tmp_path / "names.json").write_text('\ufeff["a", "b"]')
    (tmp_path / "token.txt").write_text("zq81 wv-marker!")
    builder = "def build():\n  with DAG('other'): BashOperator(task_id='x', bash_command='x')\nbuild()"
    snippets = ["names = helpers.fetch('any')", "names = [acme.token()[5:]]", builder]
    settings = {
        "compile": {"calls": {"helpers.fetch": ["base"], "case2.build": None}},
        "profiles": {"p": {"call_files": {"helpers.fetch": "names.json", "acme.token": "token.txt"}}},
    }
    fetched, invalid, built = compiled(tmp_path, snippets, settings, Options(profile="p")).values()
    assert ids(fetched) == ["t_a", "t_b"]
    assert list(document(fetched)["assumes"]["calls"]["helpers.fetch"]) == ["sha256"]
    assert error(invalid).rule == "invalid-id"
    assert "marker" not in repr(invalid.diagnostics)
    assert not invalid.cacheable
    assert error(built).rule == "opaque-structure"
    (tmp_path / "names.json").write_text('["c"]')
    assert ids(compiled(tmp_path, snippets[:1], settings, Options(profile="p"))[snippets[0]]) == ["t_c"]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"clock": "soon"}, "`soon` is not a date"),
        ({"call_files": {"f": "gone.json"}}, "there is no file"),
        ({"call_files": {"f": "bad.yaml"}}, "isn't the JSON or YAML"),
    ],
)
def test_mistakes_in_pins(tmp_path, settings, words):
    (tmp_path / "bad.yaml").write_text("a: [marker")
    with pytest.raises(UsageError) as raised:
        compiled(tmp_path, [""], {"compile": settings})
    (found,) = raised.value.diagnostics
    assert words in found.message
    assert "marker" not in found.message


def test_the_help_for_a_hooks_query_offers_only_what_can_work(tmp_path):
    (tmp_path / "leoflow.yaml").write_text("providers: [postgres]")
    (tmp_path / "dag.py").write_text(
        "from airflow.providers.postgres.hooks.postgres import PostgresHook\n"
        "from airflow.sdk import DAG\n"
        "dags = [DAG(row[0]) for row in PostgresHook('db').get_records('select 1')]\n"
    )
    [finding] = compile_paths([tmp_path]).diagnostics
    assert "compile: {calls:" in finding.help
    assert "import_roots" not in finding.help
