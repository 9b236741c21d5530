"""Loading Cosmos takes seconds, so each DAG file here holds many cases."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

SETTINGS = """
dependencies: [astronomer-cosmos]
providers: [cncf.kubernetes]
real_imports: [cosmos]
features: [deferrable]
limits: {seconds: 300}
"""
START = """
from pathlib import Path
from airflow.sdk import DAG, Asset
from cosmos import DbtDag, DbtTaskGroup, ExecutionConfig, ProfileConfig, ProjectConfig, RenderConfig
from cosmos.constants import ExecutionMode, LoadMode, SourceRenderingBehavior, TestBehavior

def configs(name="shop", manifest=True):
    folder = Path(__file__).parent / name
    return {
        "project_config": ProjectConfig(folder, manifest_path=manifest and folder / "target/manifest.json"),
        "profile_config": ProfileConfig("shop", "local", profiles_yml_filepath=folder / "profiles.yml"),
    }
"""
VARIANTS = """
import os
from cosmos.profiles import PostgresUserPasswordProfileMapping

with DAG("variants", schedule=[Asset("orders")]):
    for behavior in TestBehavior:
        DbtTaskGroup(f"tests_{behavior.name}", render_config=RenderConfig(test_behavior=behavior), **configs())
    for mode in (ExecutionMode.VIRTUALENV, ExecutionMode.WATCHER, ExecutionMode.KUBERNETES):
        arguments = {"image": "dbt"} if mode is ExecutionMode.KUBERNETES else {}
        DbtTaskGroup(mode.name, execution_config=ExecutionConfig(mode), operator_args=arguments, **configs())
    for name, rendering in {
        "chosen": RenderConfig(select=["+tag:mart"], exclude=["report"]),
        "selector": RenderConfig(selector="nightly"),
        "sources": RenderConfig(source_rendering_behavior=SourceRenderingBehavior.ALL),
        "detached": RenderConfig(should_detach_multiple_parents_tests=True),
        "saved": RenderConfig(load_method=LoadMode.DBT_LS_FILE, dbt_ls_path=Path(__file__).parent / "ls.txt"),
    }.items():
        DbtTaskGroup(name, render_config=rendering, operator_args={"outlets": [Asset(name)]}, **configs())

mapping = PostgresUserPasswordProfileMapping("db", {"schema": "shop", "password": os.getenv("NOTE")})
mapped = configs() | {"profile_config": ProfileConfig("shop", "local", profile_mapping=mapping)}
whole = DbtDag(dag_id="whole", doc_md="All of it.", default_args={"retries": 1}, **mapped)
"""
# By DAG: a file of its own dbt project, an edit, and the tasks that it changes.
EDITS = {
    "sql": ("models/staging/regions.sql", "select *", "select id", {"regions_run"}),
    "macro": ("macros/money.sql", "{{ a }} /", "1.0 * {{ a }} /", {"revenue.run"}),
    "ephemeral": ("models/staging/inlined.sql", "1 as", "2 as", {"report.run"}),
    "folder": ("dbt_project.yml", "view", "table", {"paid.run", "regions_run", "report.run"}),
    "variable": ("dbt_project.yml", "rate: 2", "rate: 3", {"report.run"}),
    "seed": ("seeds/orders.csv", "100", "200", {"orders_seed"}),
    "test": ("tests/no_gaps.sql", "is null", "< 0", {"report.test"}),
    "unused": ("macros/money.sql", "%}1{%", "%}2{%", set()),
    "description": ("models/schema.yml", "were paid", "are paid", set()),
    "timestamps": ("target/manifest.json", '"created_at": 1', '"created_at": 2', set()),
}


def commit(folder):
    for command in ("init -q", "add .", "-c user.name=test -c user.email=test@example.com commit -qm old"):
        subprocess.run(["git", *command.split()], cwd=folder, check=True)


@pytest.mark.long
def test_the_graphs_are_those_of_cosmos(shop, project, leoflow, dbt_python, dbt_env, tmp_path):
    shutil.copytree(shop, tmp_path / "shop")
    listed = json.loads((shop / "answers.json").read_text())["-s +revenue"]
    project({"leoflow.yaml": SETTINGS, "dag.py": START + VARIANTS, "ls.txt": "\n".join(listed)})
    compiled = leoflow("compile", ".", "-o", "build", "--format", "json", env=dbt_env)
    assert (compiled.status, compiled.json["diagnostics"]) == (0, [])
    for artifact in tmp_path.glob("build/*/dag.json"):
        assert "hunter2" not in artifact.read_text() and tmp_path.name not in artifact.read_text()
    whole = json.loads((tmp_path / "build/whole/dag.json").read_text())
    tasks = {task["task_id"]: task for task in whole["tasks"]}
    assert (tasks["revenue.run"]["depends_on"], tasks["revenue.run"]["retries"]) == (["paid.test"], 4)
    verified = leoflow("verify", ".", "--python", dbt_python, env=dbt_env)
    assert verified.status == 0 and "1 equal" in verified.stdout + verified.stderr, verified


def test_an_edit_shows_as_the_tasks_that_it_changes(shop, project, leoflow, dbt_env, tmp_path):
    for name in EDITS:
        shutil.copytree(shop, tmp_path / name)
    dags = f"for name in {list(EDITS)}:\n    globals()[name] = DbtDag(dag_id=name, **configs(name))\n"
    project({"leoflow.yaml": SETTINGS, "dag.py": START + dags})
    commit(tmp_path)
    for name, (file, old, new, _) in EDITS.items():
        path = tmp_path / name / file
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))
    finished = leoflow("diff", "--git", "HEAD", ".", "--format", "json", env=dbt_env)
    changed = {name: set() for name in EDITS}
    for change in finished.json["changes"]:
        for dag_id, tasks in change["dags"].items():
            changed[dag_id].update(tasks)
    assert changed == {name: edit[3] for name, edit in EDITS.items()}
    assert "hunter2" not in finished.stdout and "manifest.json" not in finished.stdout


def test_findings_say_how_to_get_a_current_manifest(shop, project, leoflow, dbt_env, tmp_path):
    # By dbt project: whether the DAG names the manifest, and whether dbt's record is beside it.
    cases = {
        "alone": (None, False),
        "named": (True, True),
        "named_alone": (True, False),
        "stale": (None, True),
    }
    dags = START
    for name, (is_named, has_record) in cases.items():
        shutil.copytree(
            shop, tmp_path / name, ignore=None if has_record else shutil.ignore_patterns("*.msgpack")
        )
        dags += f"{name} = DbtDag(dag_id={name!r}, **configs({name!r}, {is_named}))\n"
    shutil.copytree(shop, tmp_path / "unnamed")
    for name in ("named", "stale"):
        project(
            {f"{name}/models/schema.yml": (shop / "models/schema.yml").read_text().replace("hourly", "daily")}
        )
    manifests = {name: f"{name}/target/manifest.json" for name in ("alone", "stale")}
    project(
        {
            "leoflow.yaml": SETTINGS + f"compile: {{dbt_manifests: {json.dumps(manifests)}}}",
            "several.py": dags,
            "unnamed.py": f"{START}dag = DbtDag(dag_id='unnamed', **configs('unnamed', None))\n",
        }
    )
    alone, named, stale, unnamed = leoflow("check", ".", "--format", "json", env=dbt_env).json["diagnostics"]
    assert [one["severity"] for one in (alone, named, stale)] == ["warning", "warning", "error"]
    assert (
        "may be older than the dbt project" in alone["message"] and "partial_parse.msgpack" in alone["help"]
    )
    for one in (named, stale):
        assert "made before `models/schema.yml` changed" in one["message"] and "`dbt parse " in one["help"]
    assert unnamed["help"] == (
        "make one with `dbt parse --project-dir unnamed --profiles-dir unnamed --target local`, "
        'and add `compile: {dbt_manifests: {"unnamed": "unnamed/target/manifest.json"}}`'
    )


def test_an_earlier_revision_borrows_the_manifest_of_the_same_project(
    shop, project, leoflow, dbt_env, tmp_path
):
    # The second DAG's project is the one that changes.
    dags = START + "".join(
        f"{one} = DbtDag(dag_id={one!r}, **configs({one!r}))\n" for one in ("same", "other")
    )
    for name in ("same", "other"):
        shutil.copytree(shop, tmp_path / name)
    project({"leoflow.yaml": SETTINGS, ".gitignore": "target/\nlogs/", "dag.py": dags})
    project({"other/models/removed.sql": "select 1"})
    commit(tmp_path)
    (tmp_path / "other/models/removed.sql").unlink()
    [error] = leoflow("diff", "--git", "HEAD", ".", "--format", "json", env=dbt_env).json["errors"]
    assert "`other/target/manifest.json` doesn't exist" in str(error) and "`git worktree add`" in str(error)


@pytest.mark.long
def test_a_change_beside_the_dbt_project_needs_no_committed_manifest(
    shop, project, leoflow, dbt_env, tmp_path
):
    shutil.copytree(shop, tmp_path / "shop")
    settings = SETTINGS + "compile: {dbt_manifests: {shop: shop/target/manifest.json}}"
    dag = START + "dag = DbtDag(dag_id='shop', schedule='@daily', **configs(manifest=None))\n"
    project({"leoflow.yaml": settings, ".gitignore": "target/\nlogs/", "dag.py": dag})
    commit(tmp_path)
    project({"dag.py": dag.replace("@daily", "@hourly")})
    diff = leoflow("diff", "--git", "HEAD", ".", "--format", "json", env=dbt_env).json
    assert diff["errors"] == [] and [change["dags"] for change in diff["changes"]] == [{"shop": []}]


def test_the_example_is_equal_to_airflow_and_builds_its_table(leoflow, dbt_python, dbt_env, tmp_path):
    example = Path(__file__).parents[2] / "examples/dbt_shop"
    shutil.copytree(
        example, tmp_path, ignore=shutil.ignore_patterns("target", "*.duckdb"), dirs_exist_ok=True
    )
    written = yaml.safe_load((tmp_path / "leoflow.yaml").read_text())
    (tmp_path / "leoflow.yaml").unlink()
    (tmp_path / "requirements.txt").write_text("\n".join(written["dependencies"]))
    leoflow("init", env=dbt_env)
    proposed = yaml.safe_load((tmp_path / "leoflow.yaml").read_text())
    assert (proposed["real_imports"], proposed["compile"]) == (written["real_imports"], written["compile"])
    shutil.copy(example / "leoflow.yaml", tmp_path)
    subprocess.run(["dbt", "parse", "--quiet"], cwd=tmp_path / "shop", env=dbt_env, check=True)
    verified = leoflow("verify", ".", "--python", dbt_python, env=dbt_env)
    assert verified.status == 0 and "1 equal" in verified.stdout + verified.stderr, verified
    finished = leoflow("run", ".", "--python", dbt_python, "--format", "json", env=dbt_env)
    assert finished.status == 0, finished
    assert set(finished.json["tasks"]) == {"orders_seed", "revenue.run", "revenue.test"}
    query = (
        "import duckdb; print(duckdb.connect('shop/shop.duckdb').sql('from revenue order by 1').fetchall())"
    )
    rows = subprocess.run([dbt_python, "-c", query], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert rows.stdout == "[('eu', 20.0), ('us', 25.0)]\n"
