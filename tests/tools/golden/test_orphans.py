import pytest

from sources import dag_source


@pytest.fixture
def compiled(project, leoflow):
    names = ["kept", "gone", "renamed", "broken", "emptied", "ignored"]
    root = project(
        {"leoflow.yaml": "output: golden", **{f"dags/{name}.py": dag_source(name) for name in names}}
    )
    assert leoflow("compile").status == 0
    (root / "dags/gone.py").unlink()
    project(
        {
            "dags/renamed.py": dag_source("new_name"),
            "dags/broken.py": "import airflow as dag; def (",
            "dags/emptied.py": "# nothing here any more",
            ".airflowignore": "ignored.py",
            "golden/notes/dag.json": "{ not ours",
            "golden/gone/README": "mine",
        }
    )
    return root


def stored(root, folder="golden"):
    return {path.parent.name for path in root.glob(f"{folder}/*/dag.json")}


def test_check_names_the_orphans_and_removes_nothing(compiled, leoflow):
    before = stored(compiled)
    found = leoflow("compile", "--check", "--format", "json").json["diagnostics"]
    orphans = [one["file"] for one in found if one["rule"] == "orphaned-artifact"]
    assert orphans == [f"golden/{name}/dag.json" for name in ("emptied", "gone", "renamed")]
    assert stored(compiled) == before


def test_prune_removes_only_the_orphans(compiled, leoflow):
    (compiled / "dags/broken.py").write_text(dag_source("broken"))
    leoflow("compile", "--prune")
    assert stored(compiled) == {"kept", "new_name", "broken", "ignored", "notes"}
    assert (compiled / "golden/gone/README").exists()
    assert not (compiled / "golden/renamed").exists()


def test_a_named_file_answers_only_for_its_own_artifacts(compiled, leoflow):
    (compiled / "dags/broken.py").unlink()
    before = stored(compiled)
    leoflow("compile", "dags/renamed.py", "--prune")
    assert stored(compiled) == before - {"renamed"} | {"new_name"}


@pytest.mark.parametrize(("new_name", "path"), [("dags/sales.py", "."), ("other/orders.py", "dags")])
def test_prune_keeps_everything_while_a_file_has_errors(project, leoflow, new_name, path):
    root = project({"leoflow.yaml": "output: golden", "dags/orders.py": dag_source("orders")})
    leoflow("compile")
    (root / "dags/orders.py").unlink()
    project({new_name: dag_source("orders") + "def ("})
    finished = leoflow("compile", path, "--prune")
    assert stored(root) == {"orders"}
    assert f"Kept 1 artifact that --prune would remove, since {new_name}" in finished.stderr


def test_prune_keeps_a_dag_that_moved_out_of_the_named_folder(project, leoflow):
    root = project({"leoflow.yaml": "output: golden", "dags/orders.py": dag_source("orders")})
    leoflow("compile")
    (root / "dags/orders.py").rename(root / "orders.py")
    assert (leoflow("compile", "dags", "--prune").status, stored(root)) == (0, {"orders"})


def test_the_last_dag_of_a_project_is_pruned_too(project, leoflow):
    root = project({"leoflow.yaml": "output: golden", "a.py": dag_source("a")})
    leoflow("compile")
    (root / "a.py").unlink()
    assert leoflow("compile", "--check").status == 1
    assert (leoflow("compile", "--prune").status, stored(root)) == (0, set())


@pytest.mark.parametrize("settings", [{}, {"all/a/leoflow.yaml": "", "all/b/leoflow.yaml": ""}])
def test_a_folder_that_others_share_keeps_their_artifacts(project, leoflow, settings):
    root = project({"all/a/dag.py": dag_source("a"), "all/b/dag.py": dag_source("b"), **settings})
    leoflow("compile", "all", "-o", "out")
    assert leoflow("compile", "all/a", "-o", "out", "--prune").status == 0
    assert stored(root, "out") == {"a", "b"}


def test_check_shows_the_change(project, leoflow):
    project({"leoflow.yaml": "", "a.py": dag_source("a", "retries=1")})
    leoflow("compile")
    project({"a.py": dag_source("a", "retries=7")})
    help = leoflow("compile", "--check", "--format", "json").json["diagnostics"][0]["help"]
    assert help.endswith("\n~ task load: retries: 1 → 7")
