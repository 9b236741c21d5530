import os
import shutil
import subprocess
from pathlib import Path

import pytest

INPUTS = Path(__file__).parent / "inputs"


def source(dag_id="orders", command="load", schedule="@daily", answer=1):
    return f"""
        from airflow.sdk import DAG
        from airflow.providers.standard.operators.bash import BashOperator
        def tell(context): return {answer}
        with DAG({dag_id!r}, schedule={schedule!r}, on_failure_callback=tell):
            BashOperator(task_id="load", bash_command={command!r})
    """


BROKEN = "from airflow.sdk import DAG\nDAG(oops)\n"


def kinds(finished):
    return [change["kind"] for change in finished.json["changes"]]


@pytest.fixture
def git(tmp_path):
    def run(*arguments):
        env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        identity = ["-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "commit.gpgsign=false"]
        command = ["git", *identity, *arguments]
        return subprocess.run(command, cwd=tmp_path, env=env, check=True, capture_output=True).stdout

    return run


@pytest.fixture
def committed(project, git):
    def commit(files):
        root = project(files)
        git("init"), git("add", "."), git("commit", "-m", "first")
        return root

    return commit


def test_json_shape_and_exit_code(project, leoflow):
    project({"old/d.py": source(command="a\nb"), "new/d.py": source(command="a\nc")})
    finished = leoflow("diff", "old", "new", "--format", "json", "--exit-code")
    assert finished.status == 1
    assert finished.json == {
        "changes": [
            {
                "kind": "task-changed",
                "dags": {"orders": ["load"]},
                "field": ["args", "bash_command"],
                "old": "a\nb",
                "new": "a\nc",
                "lines": ["@@ -1,2 +1,2 @@", " a", "-b", "+c"],
            }
        ],
        "code_compared": True,
        "not_compared": [],
        "errors": [],
        "notes": [],
        "untraced": [],
        "consequences": [],
    }


def test_artifacts_and_sources_mix(project, leoflow):
    project({"src/d.py": source(), "src/e.py": source("other")})
    leoflow("compile", "src", "-o", "built")
    same = leoflow("diff", "built", "src", "--exit-code")
    assert (same.status, same.stdout.splitlines()[0]) == (0, "No changes.")
    assert "Code wasn't compared" in same.stdout
    project({"src/d.py": source(schedule="0 6 * * *")})
    finished = leoflow("diff", "built/orders/dag.json", "src")
    assert finished.status == 0
    assert finished.stdout.startswith("DAG orders\n~ schedule: '@daily' → '0 6 * * *'\n\nWhat follows\n")


def test_a_dag_renamed_with_its_file(project, leoflow):
    project({"old/a.py": source("a"), "new/b.py": source("b", answer=2)})
    finished = leoflow("diff", "old", "new", "--format", "json")
    told = [(change["kind"], change.get("field")) for change in finished.json["changes"]]
    assert told == [("dag-renamed", None), ("dag-changed", ["source"]), ("code-changed", ["b.py", "tell"])]


def test_a_failing_side_removes_nothing(project, leoflow):
    project({"old/a.py": source("a"), "old/b.py": source("b"), "old/c.py": source("c")})
    project({"new/moved.py": BROKEN, "new/b.py": BROKEN, "new/c.py": source("c", "other")})
    finished = leoflow("diff", "old", "new", "--format", "json")
    assert (finished.status, kinds(finished), finished.json["not_compared"]) == (
        1,
        ["task-changed"],
        ["a", "b"],
    )
    assert [error["file"] for error in finished.json["errors"]] == ["new/b.py", "new/moved.py"]
    assert "DAG(oops)" in finished.stderr


def test_git_from_a_subfolder_in_a_hook(committed, project, leoflow, git):
    root = committed(
        {
            ".gitattributes": "dags export-ignore\n*.sh export-subst\n",
            "dags/a.py": source("a", "run.sh"),
            "dags/run.sh": "echo $Format:%H$\n",
            "dags/b.py": source("b", "gone"),
        }
    )
    project({"dags/a.py": source("a", "run.sh", answer=2), "dags/c.py": source("c", "come")})
    (root / "dags/b.py").unlink()
    before = git("status", "--porcelain", "--ignored")
    hook = {"GIT_DIR": ".git", "GIT_INDEX_FILE": ".git/index", "GIT_WORK_TREE": "."}
    finished = leoflow("diff", "--git", "HEAD", "--format", "json", cwd=root / "dags", env=hook)
    assert (finished.status, kinds(finished)) == (0, ["code-changed", "dag-removed", "dag-added"])
    assert kinds(leoflow("diff", "--git", "HEAD", "dags/b.py", "--format", "json")) == ["dag-removed"]
    assert git("status", "--porcelain", "--ignored") == before


def test_git_with_an_import_root_outside(committed, leoflow, tmp_path_factory):
    outside = tmp_path_factory.mktemp("shared")
    (outside / "common.py").write_text("")
    committed({"a.py": source() + "    import common\n"})
    finished = leoflow("diff", "--git", "HEAD", "--import-root", outside, "--exit-code")
    assert (finished.status, finished.stdout) == (0, "No changes.\n")


@pytest.mark.parametrize("past", [{"a.py": BROKEN}, {"a.py": source(), "leoflow.yaml": "nonsense: 1\n"}])
def test_a_broken_past_fails_nothing(committed, project, leoflow, past):
    committed(past)
    project({"a.py": source(), "leoflow.yaml": "{}\n"})
    finished = leoflow("diff", "--git", "HEAD", "--format", "json")
    assert (finished.status, kinds(finished), finished.json["not_compared"]) == (0, [], ["orders"])
    assert finished.json["errors"][0]["file"] == f"HEAD:{list(past)[-1]}"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--git", "mian"], "git has no revision `mian`"),
        (["--git", "HEAD", "nowhere"], "no file or folder nowhere"),
        (["--git", "HEAD", ".."], "outside the repository"),
        (["a.py"], "give OLD and NEW"),
        (["cut.json", "a.py"], "cut.json can't be read"),
    ],
)
def test_mistakes_are_named(committed, leoflow, arguments, cause):
    committed({"a.py": source(), "cut.json": "{"})
    finished = leoflow("diff", *arguments)
    assert (finished.status, cause in finished.stderr) == (2, True)


def test_an_error_in_the_baseline_fails_nothing(committed, leoflow, tmp_path):
    shutil.copytree(INPUTS / "baselined-error", tmp_path, dirs_exist_ok=True)
    committed({})
    finished = leoflow("diff", "--git", "HEAD", "--exit-code")
    assert (finished.status, finished.stdout, "error" in finished.stderr) == (0, "No changes.\n", False)
    file = tmp_path / "dags/old.py"
    file.write_text(file.read_text().replace('"old"', '"older"'))
    finished = leoflow("diff", "--git", "HEAD", "--exit-code")
    assert (finished.status, "error" in finished.stderr) == (1, False)
    assert "dags/old.py, line 6" in finished.stdout


@pytest.mark.parametrize("profiles", ["", "profiles: {dev: {env: {STAGE: dev}}, prod: {env: {STAGE: prod}}}"])
def test_a_schedule_for_production_is_shown_or_named(committed, leoflow, tmp_path, profiles):
    shutil.copytree(INPUTS / "unpinned-schedule", tmp_path, dirs_exist_ok=True)
    committed({"leoflow.yaml": profiles or "{}"})
    file = tmp_path / "dags/d.py"
    file.write_text(file.read_text().replace("0 6", "0 7"))
    found = leoflow("diff", "--git", "HEAD", "--format", "json").json
    if profiles:
        assert [(one["field"], one["profiles"]) for one in found["changes"]] == [(["schedule"], ["prod"])]
        assert found["untraced"] == []
        assert found["consequences"][0]["text"].endswith("(in prod)")
    else:
        assert found["changes"] == []
        assert found["untraced"] == [{"file": "dags/d.py", "lines": [5], "dags": ["report"]}]
