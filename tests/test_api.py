import os
import subprocess
import sys

import pytest

import leoflow_compiler
from sources import dag_source

POLICY = """
    def test_every_task_has_an_owner(leoflow_dags):
        for dag in leoflow_dags:
            assert all(task.owner for task in dag.tasks), dag.dag_id
"""


def run_pytest(root):
    # The options given to this suite mean nothing to a user's.
    environment = {**os.environ, "PYTEST_ADDOPTS": "-q"}
    command = [sys.executable, "-m", "pytest"]
    return subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True)


def test_load_gives_dags_and_diagnostics(project):
    root = project(
        {"b.py": dag_source("b", "retries=2"), "a.py": dag_source("a"), "c.py": dag_source("c", "x=1")}
    )
    loaded = leoflow_compiler.load(root)
    assert [(dag.dag_id, dag.tasks[0].task_id, dag.tasks[0].retries) for dag in loaded.dags] == [
        ("a", "load", 0),
        ("b", "load", 2),
    ]
    (found,) = loaded.diagnostics
    assert (found.rule, found.severity, found.file, found.line) == (
        "unknown-argument",
        "error",
        str(root / "c.py"),
        5,
    )


def test_a_mistake_in_the_settings_raises_with_its_cause(project):
    root = project({"a.py": dag_source("a"), "leoflow.yaml": "conectors: [aws]"})
    with pytest.raises(leoflow_compiler.UsageError, match=r"leoflow\.yaml:1: unknown key `conectors`"):
        leoflow_compiler.load(root)


@pytest.mark.parametrize(
    ("arguments", "outcome"),
    [("owner='data'", "1 passed"), ("", "AssertionError: a"), ("owner='data', x=1", "unknown-argument")],
)
def test_a_policy_is_three_lines(project, arguments, outcome):
    settings = "[pytest]\nleoflow_paths = dags"
    root = project(
        {"dags/a.py": dag_source("a", arguments), "test_policy.py": POLICY, "pytest.ini": settings}
    )
    assert outcome in run_pytest(root).stdout


def test_the_plugin_loads_nothing_until_it_is_used(project):
    probe = """
        import sys

        def test_modules():
            loaded = {name for name in sys.modules if name.startswith("leoflow")}
            assert loaded == {"leoflow_compiler", "leoflow_compiler.pytest_plugin"}
    """
    assert "1 passed" in run_pytest(project({"test_probe.py": probe})).stdout
