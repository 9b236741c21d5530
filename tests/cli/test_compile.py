import json

from sources import dag_source


def test_a_folder_compiles_into_build(project, leoflow):
    root = project({"leoflow.yaml": "", "dags/a.py": dag_source("a"), "dags/b.py": dag_source("b")})
    finished = leoflow("compile")
    assert (finished.status, finished.stdout) == (0, "")
    assert "Wrote build/a/dag.json" in finished.stderr
    assert json.loads((root / "build/b/dag.json").read_text())["source"] == "dags/b.py"
    assert "0 written, 2 up to date" in leoflow("compile").stderr


def test_a_file_and_standard_output_get_the_same_bytes(project, leoflow):
    root = project({"a.py": dag_source("a", "doc='注文'")})
    assert leoflow("compile", "a.py", "-o", "new/one.json").status == 0
    printed = leoflow("compile", "a.py", "-o", "-", env={"PYTHONIOENCODING": "ascii"})
    assert printed.stdout.encode() == (root / "new/one.json").read_bytes()


def test_one_of_several_dags_must_be_picked(project, leoflow):
    project({"two.py": dag_source("orders") + dag_source("refunds")})
    unpicked, misspelt = leoflow("compile", "-o", "-"), leoflow("compile", "--dag", "order")
    assert (unpicked.status, misspelt.status) == (2, 2)
    assert "orders, refunds" in unpicked.stderr
    assert "did you mean `orders`?" in misspelt.stderr
    assert leoflow("compile", "-o", "-", "--dag", "refunds").json["dag_id"] == "refunds"


def test_with_standard_output_taken_diagnostics_go_to_standard_error(project, leoflow):
    project({"a.py": dag_source("a", top="1 / 0")})
    finished = leoflow("compile", "a.py", "-o", "-", "--format", "json")
    assert (finished.status, finished.stdout) == (1, "")
    assert json.loads(finished.stderr)["diagnostics"][0]["line"] == 3


def test_a_file_with_errors_keeps_its_old_artifact(project, leoflow):
    root = project({"a.py": dag_source("a", top="def ("), "b.py": dag_source("b"), "out/a/dag.json": "old"})
    finished = leoflow("compile", "-o", "out")
    assert finished.status == 1
    assert "Traceback" not in finished.stdout + finished.stderr
    assert (root / "out/a/dag.json").read_text() == "old"
    assert (root / "out/b/dag.json").exists()


def test_check_fails_on_a_missing_or_stale_artifact(project, leoflow):
    root = project({"leoflow.yaml": "output: golden", "a.py": dag_source("a")})
    missing = leoflow("compile", "--check")
    assert (missing.status, (root / "golden").exists()) == (1, False)
    assert "golden/a/dag.json is missing" in missing.stdout
    leoflow("compile")
    assert leoflow("compile", "--check").status == 0
    project({"a.py": dag_source("a", "retries=2")})
    stale = leoflow("compile", "--check", "--format", "json")
    assert (stale.status, stale.rules) == (1, ["stale-artifact"])
    assert "retries" not in (root / "golden/a/dag.json").read_text()


def test_a_file_with_no_dag_is_an_error_only_alone(project, leoflow):
    project({"a.py": dag_source("a"), "helper.py": "X = 1"})
    alone = leoflow("compile", "helper.py", "--format", "json")
    assert (alone.status, alone.rules) == (1, ["no-dag"])
    assert leoflow("compile", "helper.py", "a.py").status == 0


def test_an_id_cannot_lead_out_of_the_output_folder(project, leoflow):
    root = project({"a.py": dag_source("..")})
    finished = leoflow("compile", "-o", "out", "--format", "json")
    assert (finished.status, finished.json["diagnostics"][0]["line"]) == (1, 4)
    assert list(root.rglob("*.json")) == []


def test_an_import_root_may_lie_outside_the_project(project, leoflow):
    source = dag_source("a", "retries=RETRIES", top="from settings import RETRIES")
    project({"app/leoflow.yaml": "", "app/a.py": source, "shared/settings.py": "RETRIES = 3"})
    assert leoflow("compile", "app", "-o", "-", "--import-root", "shared").json["tasks"][0]["retries"] == 3


def test_the_bytes_do_not_depend_on_the_surroundings(project, leoflow):
    source = dag_source("a", "doc=','.join({'x', 'y', 'z', 'w'})")
    root = project({"one/a.py": source, "deep/two é/a.py": source, "json.py": "raise SystemExit"})
    first = leoflow("compile", "-o", "-", cwd=root / "one", env={"PYTHONHASHSEED": "1"})
    second = leoflow("compile", "deep/two é", "-o", "-", env={"PYTHONHASHSEED": "2", "TZ": "Asia/Tokyo"})
    assert first.json["dag_id"] == "a"
    assert first.stdout == second.stdout
