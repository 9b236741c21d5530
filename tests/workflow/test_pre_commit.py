"""The hooks, driven by the real pre-commit."""

import shutil
from pathlib import Path

import pytest
import yaml

from leoflow_compiler.tools.init.automation import hook_text
from sources import dag_source

MANIFEST = Path(__file__).parents[2] / ".pre-commit-hooks.yaml"
DEFERRED = """
    from airflow.providers.standard.sensors.filesystem import FileSensor
    from airflow.sdk import DAG

    with DAG("wait"):
        FileSensor(task_id="wait", filepath="x", timeout=60, deferrable=True)
"""


@pytest.fixture
def commit(repository, shell, tmp_path_factory):
    """Stages the paths and commits. The hooks come from our manifest, and run the leoflow under test."""
    hooks = tmp_path_factory.mktemp("hooks")
    shutil.copy(MANIFEST, hooks)
    revision = shell(
        "git init -q -b main; git add -A; git commit -qm hooks; git rev-parse HEAD", hooks
    ).stdout
    used = [{"id": name, "language": "system"} for name in ("leoflow-check", "leoflow-compile")]
    config = {"repos": [{"repo": str(hooks), "rev": revision.strip(), "hooks": used}]}
    (repository / ".pre-commit-config.yaml").write_text(yaml.safe_dump(config))
    assert shell("git add -A; git commit -qm hooks; pre-commit install").returncode == 0
    return lambda paths="dags": shell(f"git add -A {paths}; git commit -qm change")


def test_a_deferrable_operator_blocks_the_commit(project, commit):
    project({"dags/wait.py": DEFERRED})
    blocked = commit()
    assert blocked.returncode == 1
    assert blocked.stdout.count("error[unsupported-feature]") == 2


@pytest.mark.parametrize(
    ("change", "artifact"),
    [
        ("echo select 2 > dags/load.sql", "orders"),
        ("echo \"LOAD = 'fill'\" > dags/names.py", "orders"),
        ("sed s/orders/refunds/ dags/orders.py > dags/refunds.py", "refunds"),
        ("rm dags/orders.py", "orders"),
    ],
)
def test_a_commit_is_blocked_until_its_golden_file_is_staged(shell, commit, change, artifact):
    shell(change)
    for _ in range(2):
        blocked = commit()
        assert (blocked.returncode, f"git add golden/{artifact}/dag.json" in blocked.stdout) == (1, True)
    assert commit(".").returncode == 0
    assert shell("leoflow compile --check").returncode == 0


def test_a_clean_change_passes_beside_an_untracked_draft(project, shell, commit):
    project({"dags/draft.py": dag_source("draft"), "setup.py": "raise SystemExit(1)"})
    shell("echo '# a comment' >> dags/orders.py")
    passed = commit("dags/orders.py setup.py")
    assert passed.returncode == 0, passed.stdout


def test_a_changed_helper_brings_its_dags_along(project, repository, leoflow):
    project({"dags/names.py": "LOAD = 'not an id'", "dags/unrelated.py": DEFERRED})
    assert leoflow("check", "--affected", "dags/names.py", "--format", "json").rules == ["invalid-id"]
    assert leoflow("check", "--affected", "golden/orders/dag.json").status == 0


def test_the_local_hooks_of_init_are_those_of_the_manifest():
    def essence(hooks):
        return [{key: one[key] for key in one.keys() - {"description", "language"}} for one in hooks]

    local = yaml.safe_load(hook_text(None))["repos"][0]["hooks"]
    assert essence(local) == essence(yaml.safe_load(MANIFEST.read_text()))


@pytest.mark.parametrize("change", ["git rm -q dags/names.py", "git mv dags/names.py dags/labels.py"])
def test_a_helper_that_is_gone_blocks_the_commit(shell, commit, change):
    shell("echo 'dependencies: [requests]' >> leoflow.yaml; git add -A; git commit -qnm packages")
    shell(change)
    blocked = shell("SKIP=leoflow-compile git commit -qm change")
    assert (blocked.returncode, "error[undeclared-import]" in blocked.stdout) == (1, True)
