import pytest

from sources import dag_source


def test_check_writes_nothing(project, leoflow):
    root = project({"a.py": dag_source("a")})
    assert leoflow("check", "--no-cache") == (0, "", "Checked 1 DAG in 1 file: no problems.\n")
    assert [path.name for path in root.iterdir()] == ["a.py"]


def test_a_hook_may_pass_helpers_and_other_files(project, leoflow):
    project({"a.py": dag_source("a"), "helper.py": "X = 1", "query.sql": "select 1"})
    finished = leoflow("check", "a.py", "helper.py", "query.sql")
    assert finished.status == 0
    assert "2 gave no DAG" in finished.stderr
    assert leoflow("check", "helper.py").status == 0


def test_findings_go_to_standard_output_with_relative_paths(project, leoflow):
    root = project({"dags/a.py": dag_source("a", top="import airflow.providers.amazon"), "docs/.keep": ""})
    finished = leoflow("check", "..", cwd=root / "docs")
    assert finished.status == 1
    assert finished.stdout.startswith("error[undeclared-provider]")
    assert "--> ../dags/a.py:3:" in finished.stdout
    assert "1 error, 0 warnings" in finished.stderr


def test_warnings_fail_only_when_strict(project, leoflow):
    project({"a.py": dag_source("a"), "leoflow.yaml": "requirements: r.txt", "r.txt": "./vendored"})
    assert leoflow("check").status == 0
    strict = leoflow("check", "--strict", "--format", "json")
    assert (strict.status, strict.rules) == (1, ["skipped-requirement"])
    assert leoflow("check", "--strict", "--ignore", "skipped-requirement").status == 0


@pytest.mark.parametrize("config", ["conectors: [aws]", "connectors: [awz]"])
def test_a_bad_config_is_located_in_either_format(project, leoflow, config):
    project({"a.py": dag_source("a"), "leoflow.yaml": config})
    text, machine = leoflow("check"), leoflow("check", "--format", "json")
    assert (text.status, machine.status, machine.rules) == (2, 2, ["invalid-config"])
    assert "--> leoflow.yaml:1:" in text.stderr
    assert "did you mean" in text.stderr


def test_a_feature_can_be_given_as_a_flag(project, leoflow):
    source = """
        from airflow.providers.standard.operators.bash import BashOperator
        from airflow.sdk import DAG

        with DAG("a"):
            BashOperator.partial(task_id="load").expand(bash_command=["true"])
    """
    project({"a.py": source})
    (found,) = leoflow("check", "--format", "json").json["diagnostics"]
    assert "in a loop" in found["help"]
    assert "`features: [dynamic-mapping]`" in found["help"]
    assert leoflow("check", "--feature", "dynamic-mapping").status == 0
