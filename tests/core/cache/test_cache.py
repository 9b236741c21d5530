import os
import random
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from leoflow_compiler.core.cache.checkout import Checkout
from leoflow_compiler.core.cache.store import Cache
from leoflow_compiler.core.diagnostics import UsageError
from leoflow_compiler.pipeline import workspace as pipeline
from leoflow_compiler.pipeline.run import compile_paths
from leoflow_compiler.project.config.model import Options
from sources import dag_source

CHECKOUT = Checkout("/checkout", "/checkout")
READER = """
    import json, os
    from pathlib import Path
    from airflow.providers.postgres.hooks.postgres import PostgresHook
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG, Variable
    import names

    here = Path(__file__).parent
    with DAG("reader", template_searchpath=str(here / "more")):
        BashOperator(task_id=names.FIRST, bash_command="run.sh")
        for path in here.glob("tables/*.json"):
            BashOperator(task_id=path.stem, bash_command=json.loads(path.read_text()))
        if (here / "flag").exists():
            BashOperator(task_id="flagged", bash_command="{{ nonsense }}")
        BashOperator(task_id=Variable.get("id", "none") + os.getenv("STAGE", "_"), bash_command="true")
"""
WAITER = """
    from airflow.providers.standard.sensors.external_task import ExternalTaskSensor
    from airflow.sdk import DAG

    with DAG("waiter"):
        ExternalTaskSensor(task_id="wait", external_dag_id="reader", external_task_id="one", timeout=60)
"""
BASE = "requirements: requirements.txt\ncompile: {variables_file: variables.json, env_file: ci.env}\n"
# What each path may hold; None is for absent. Texts of one path are as long as each other where they can be.
CHOICES = {
    "leoflow.yaml": [
        BASE,
        BASE + "ignore: [template-invalid]",
        BASE + "import_roots: [lib]",
        BASE + "airflow_version: 2",
    ],
    "requirements.txt": ["-r base.txt", "-r base.txt\npandas"],
    "base.txt": ["apache-airflow-providers-postgres", "apache-airflow-providers-postgres>=6", ""],
    "variables.json": ['{"id": "a"}', '{"id": "b"}', "{}"],
    "ci.env": ["STAGE=x", "STAGE=y", ""],
    "dags/reader.py": [
        READER,
        READER.replace("true", "exit"),
        READER.replace('}}")', '}}")  # leoflow: ignore[template-invalid]'),
    ],
    "dags/waiter.py": [WAITER, None, dag_source("reader")],
    "dags/names.py": ["FIRST = 'one'", "FIRST = 'two'", None],
    "plugins/names.py": [None, "FIRST = 'plugin'"],
    "lib/names.py": ["FIRST = 'lib'", "FIRST = 'bil'"],
    "dags/run.sh": [None, "echo a", "echo b"],
    "dags/more/run.sh": ["echo c", "echo d", None],
    "dags/tables/a.json": ['"ls"', '"id"', None],
    "dags/tables/b.json": [None, '"ls"', "{"],
    "dags/flag": [None, ""],
    "dags/.airflowignore": [None, "waiter.py"],
}
OPTIONS = [Options(), Options(), Options(ignore=["undeclared-provider"]), Options(image="own:1")]


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("LEOFLOW_CACHE_DIR", str(folder := tmp_path_factory.mktemp("cache")))
    return folder


@pytest.fixture
def compiled_anew(monkeypatch):
    """The names of the files that weren't taken from the cache."""
    names, real = [], pipeline.result_from
    monkeypatch.setattr(
        pipeline, "result_from", lambda file, reply: names.append(os.path.basename(file)) or real(file, reply)
    )
    return names


def outcome(root, options):
    try:
        return compile_paths([root], options).files
    except UsageError as error:
        return error.diagnostics


def lay(project, name, text):
    path = project({}) / name
    if text is None:
        path.unlink(missing_ok=True)
        if path.parent.is_dir() and not any(path.parent.iterdir()):
            path.parent.rmdir()
    else:
        # An old time, as `git stash` or `rsync` may leave, so that only the content tells.
        os.utime(project({name: text}) / name, (0, 0))


@pytest.mark.parametrize("seed", range(int(os.environ.get("LEOFLOW_TEST_SEEDS", 1))))
def test_after_random_edits_a_cached_result_is_the_fresh_one(project, tmp_path, seed):
    chance = random.Random(seed)
    for name, texts in CHOICES.items():
        lay(project, name, texts[0])
    for name in chance.sample(sorted(CHOICES), len(CHOICES)):
        options = chance.choice(OPTIONS)
        outcome(tmp_path, options)
        lay(project, name, chance.choice(CHOICES[name][1:]))
        assert outcome(tmp_path, options) == outcome(tmp_path, replace(options, no_cache=True)), name
        if chance.random() < 0.7:
            lay(project, name, CHOICES[name][0])


def test_only_what_an_edit_reaches_is_compiled_again(project, compiled_anew):
    root = project({"a.py": dag_source("a", top="import helper"), "b.py": dag_source("b"), "helper.py": ""})
    first = outcome(root, Options())
    assert (outcome(root, Options()), sorted(compiled_anew)) == (first, ["a.py", "b.py"])
    project({"helper.py": "# edited"})
    outcome(root, Options())
    assert compiled_anew[2:] == ["a.py"]
    outcome(root, Options(no_cache=True))
    assert len(compiled_anew) == 5


def test_another_checkout_uses_the_results_that_hold_anywhere(tmp_path, compiled_anew, monkeypatch):
    monkeypatch.delenv("LEOFLOW_ALLOW_PATHS")
    first, second = tmp_path / "dev/repo", tmp_path / "prod/repo"
    files = {
        "plain.py": dag_source("plain", top="import helper"),
        "helper.py": "",
        "asks.py": dag_source("asks", top="assert '/prod/' in __file__"),
        "spells.py": dag_source("spells", top=f"import os; assert os.path.exists('{second}/helper.py')"),
        "leoflow.yaml": "dependencies: []",
    }
    first.mkdir(parents=True)
    for name, text in files.items():
        (first / name).write_text(text)
    shutil.copytree(first, second)
    outcome(first, Options())
    compiled_anew.clear()
    cached = outcome(second, Options())
    assert sorted(compiled_anew) == ["asks.py", "spells.py"]
    assert cached == outcome(second, Options(no_cache=True))
    assert [len(result.artifacts) for result in cached] == [1, 1, 1]


def test_a_missing_path_made_from_data_is_watched_without_its_name(project, compiled_anew):
    top = """
from pathlib import Path
here = Path(__file__).parent
assert not (here / "flags" / (here / "name.txt").read_text() / "stop").exists()
assert not (here / (here / "name.txt").read_text()).exists()
"""
    root = project({"a.py": dag_source("a", top=top), "name.txt": "Zq81wvmarker", "flags/other": ""})
    assert outcome(root, Options()) == outcome(root, Options())
    assert compiled_anew == ["a.py"]
    entries = Path(os.environ["LEOFLOW_CACHE_DIR"], "results").iterdir()
    assert not any("wvmarker" in entry.read_text() for entry in entries)
    project({"flags/Zq81wvmarker/stop": ""})
    assert outcome(root, Options())[0].failed


@pytest.mark.parametrize(("value", "compiles"), [("'plain'", 1), ("TEXT", 2)])
def test_recipes_are_cached_unless_they_hold_data(project, compiled_anew, value, compiles):
    source = f"""
        from pathlib import Path
        from airflow.sdk import DAG, task

        TEXT = (Path(__file__).parent / "name.txt").read_text()
        VALUE = {value}
        with DAG("a"):
            task(task_id="t")(lambda: VALUE)()
    """
    root = project({"a.py": source, "name.txt": "zq81wvmarker"})
    for _ in range(2):
        assert outcome(root, Options(with_recipes=True))[0].recipes
    assert len(compiled_anew) == compiles


def test_a_modules_text_ties_a_result_to_its_checkout(tmp_path, monkeypatch):
    monkeypatch.delenv("LEOFLOW_ALLOW_PATHS")
    source = dag_source("a", top="import helper; assert '/first/' in f'{helper}'")
    for name in ("first", "second"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "a.py").write_text(source)
        (tmp_path / name / "helper.py").write_text("")
    assert not outcome(tmp_path / "first", Options())[0].failed
    assert outcome(tmp_path / "second", Options())[0].failed


def test_going_back_to_an_earlier_text_needs_no_compiling(project, compiled_anew):
    root = project({"a.py": dag_source("a", top="import helper")})
    for text in ("one = 1", "two = 2", "one = 1", "two = 2"):
        project({"helper.py": text})
        outcome(root, Options())
    assert compiled_anew == ["a.py", "a.py"]


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-9], lambda data: data.replace(b"load", b"lord"), lambda _: b"\xff"]
)
def test_a_damaged_entry_is_a_miss(project, cache, damage):
    root = project({"a.py": dag_source("a"), "leoflow.yaml": "output: load"})
    first = outcome(root, Options())
    for entry in cache.glob("results/*"):
        entry.write_bytes(damage(entry.read_bytes()))
    assert outcome(root, Options()) == first


def test_a_cache_that_cant_be_written_does_no_harm(project, leoflow, cache):
    project({"a.py": dag_source("a")})
    shutil.rmtree(cache)
    cache.write_text("not a folder")
    finished = leoflow("compile")
    assert (finished.status, "1 written" in finished.stderr) == (0, True)


def test_compiles_at_once_agree(project):
    root = project({f"d{number}.py": dag_source(f"d{number}") for number in range(12)})
    commands = [[sys.executable, "-P", "-m", "leoflow_compiler", "compile"]] * 3
    assert [process.wait() for process in [subprocess.Popen(one, cwd=root) for one in commands]] == [0] * 3
    assert outcome(root, Options()) == outcome(root, Options(no_cache=True))
    assert subprocess.run([*commands[0], "--check", "--no-cache"], cwd=root).returncode == 0


def test_a_result_isnt_kept_if_its_input_changed_meanwhile(tmp_path):
    cache, path = Cache(enabled=True), tmp_path / "a.py"
    while path.write_text("edited") and path.stat().st_ctime_ns < cache._began:
        pass
    cache.put("key", CHECKOUT, "from the text before", [("read", str(path))])
    assert Cache(enabled=True).get("key", CHECKOUT) is None


def test_a_work_tree_that_appears_above_the_project_is_a_miss(tmp_path, compiled_anew):
    root = tmp_path / "repo"
    root.mkdir()
    (root / "leoflow.yaml").write_text("dependencies: []")
    (root / "a.py").write_text(dag_source("a"))
    outcome(root, Options())
    outcome(root, Options())
    (tmp_path / ".git").mkdir()
    outcome(root, Options())
    assert compiled_anew == ["a.py", "a.py"]


def test_the_first_results_are_kept_though_they_looked_into_the_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("LEOFLOW_CACHE_DIR", str(tmp_path))
    cache, looked_for = Cache(enabled=True), [("stat", str(tmp_path / "synced/catalogs"))]
    cache.put("first", CHECKOUT, "one", [])
    cache.put("second", CHECKOUT, "two", looked_for)
    assert Cache(enabled=True).get("second", CHECKOUT) == "two"


def test_another_build_of_leoflow_takes_nothing(monkeypatch):
    Cache(enabled=True).put("key", CHECKOUT, "value", [])
    assert Cache(enabled=True).get("key", CHECKOUT) == "value"
    monkeypatch.setattr("leoflow_compiler.core.cache.store.installation", lambda: "another")
    assert Cache(enabled=True).get("key", CHECKOUT) is None
