"""How `run` gets Airflow without `--python`. The real uv installs from a folder of wheels, with no network."""

import json
import subprocess
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from leoflow_artifact.document import from_document
from leoflow_artifact.model import Dag, Schedule
from leoflow_compiler.cli.run_target import config_at, project_of
from leoflow_compiler.project.config.model import Options
from leoflow_runner.core.errors import Refusal
from leoflow_runner.core.settings import Packages
from leoflow_runner.engines.environment import packages_for, python_with


def write_wheel(folder, name, version, files=None):
    stem = f"{name.replace('-', '_')}-{version}"
    with zipfile.ZipFile(folder / f"{stem}-py3-none-any.whl", "w") as wheel:
        wheel.writestr(
            f"{stem}.dist-info/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        )
        wheel.writestr(
            f"{stem}.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
        )
        wheel.writestr(f"{stem}.dist-info/RECORD", "")
        for path, text in (files or {}).items():
            wheel.writestr(path, text)


@pytest.fixture
def wheels(tmp_path_factory, monkeypatch):
    """All that uv can install."""
    home = tmp_path_factory.mktemp("uv")
    folder = home / "wheels"
    folder.mkdir()
    (home / "uv.toml").write_text(
        f"no-index = true\noffline = true\nfind-links = [{json.dumps(str(folder))}]\n"
    )
    monkeypatch.setenv("UV_CONFIG_FILE", str(home / "uv.toml"))
    monkeypatch.setenv("UV_CACHE_DIR", str(home / "cache"))
    monkeypatch.setenv("LEOFLOW_CACHE_DIR", str(home / "leoflow"))
    return folder


def output_of(python, code):
    return subprocess.run(
        [python, "-I", "-c", code], capture_output=True, text=True, check=True
    ).stdout.strip()


def installed(python):
    code = "import importlib.metadata as m; print(*(f'{d.name}=={d.version}' for d in m.distributions()))"
    return set(output_of(python, code).split())


def test_each_set_of_dependencies_is_built_once(wheels):
    for version in ("3.2.2", "3.3.2", "3.4.0"):
        write_wheel(wheels, "apache-airflow", version)
    write_wheel(wheels, "first", "1.0")
    write_wheel(wheels, "second", "1.0")
    notices = []
    with ThreadPoolExecutor() as pool:
        orders = (["first", "second"], ["second", "first"])
        (python,) = set(pool.map(lambda names: python_with(Packages(names), notices.append), orders))
    assert installed(python) == {"apache-airflow==3.3.2", "first==1.0", "second==1.0"}
    assert len(notices) == 1
    assert installed(python_with(Packages(), notices.append)) == {"apache-airflow==3.3.2"}


def test_a_build_that_failed_is_done_again(wheels, capsys):
    write_wheel(wheels, "apache-airflow", "3.3.2")
    with pytest.raises(Refusal, match="fix the dependencies"):
        python_with(Packages(["late"]), print)
    assert "late" in capsys.readouterr().err
    write_wheel(wheels, "late", "1.0")
    assert "late==1.0" in installed(python_with(Packages(["late"]), print))


def test_the_projects_constraints_and_indexes_are_used(wheels, project, tmp_path):
    write_wheel(wheels, "apache-airflow", "3.3.2")
    project(
        {
            "leoflow.yaml": "requirements: deploy/requirements.txt",
            "deploy/requirements.txt": "apache-airflow==2.10.5\n-c limits.txt\n--find-links private\nin-house",
            "deploy/limits.txt": "apache-airflow==2.10.5\nIn_House<2\nunused==1",
        }
    )
    (private := tmp_path / "deploy/private").mkdir()
    for version in ("1.0", "2.0"):
        write_wheel(private, "in-house", version)
    settings = project_of(config_at(str(tmp_path), Options(), {}), Options(), "dag.json", None)
    notices = []
    packages = packages_for(Dag("d", "d.py", Schedule("none")), settings.packages, notices.append)
    assert not notices
    assert installed(python_with(packages, print)) == {"apache-airflow==3.3.2", "in-house==1.0"}


def test_credentials_reach_only_the_installer(project, tmp_path):
    lines = [
        "--extra-index-url https://me:hunter22@example.invalid/simple",
        "a @ https://me:hunter22@example.invalid/a.zip",
    ]
    project({"leoflow.yaml": "requirements: r.txt", "r.txt": "\n".join(lines)})
    packages = project_of(config_at(str(tmp_path), Options(), {}), Options(), None, None).packages
    assert [line.replace(" @", "@") for line in (*packages.options, *packages.requirements)] == [
        line.replace(" @", "@") for line in lines
    ]


def test_an_artifact_away_from_its_project_says_that_it_has_no_pins(tmp_path):
    away = project_of(config_at(str(tmp_path), Options(), {}), Options(), "dag.json", None).packages
    notices = []
    dag = Dag("d", "d.py", Schedule("none"), dependencies=("pandas",))
    assert packages_for(dag, away, notices.append).requirements == ["pandas"]
    assert "it has no pins" in notices[0]


@pytest.mark.parametrize("of_project", [None, Packages(["pandas==3"], ["pandas==3"])])
def test_a_format_2_0_artifact_keeps_its_pins(of_project):
    document = {"schema_version": "2.0", "dag_id": "d", "source": "d.py", "schedule": {"kind": "none"}}
    dag = from_document({**document, "dependencies": ["pandas[excel]==2.1", "redis"], "tasks": []})
    assert dag.dependencies == ("pandas", "redis")
    assert packages_for(dag, of_project, pytest.fail) == Packages(["pandas[excel]==2.1", "redis"], [], ())


def test_run_builds_the_environment_of_its_tasks(wheels, project, leoflow, airflow_python, airflow_env):
    # This wheel only points to the real Airflow, which would take long to install.
    site_packages = output_of(airflow_python, "import sysconfig; print(sysconfig.get_path('purelib'))")
    write_wheel(wheels, "apache-airflow", "3.3.2", {"real_airflow.pth": site_packages})
    write_wheel(wheels, "greetings", "1.0", {"greetings.py": "WORD = 'hello'"})
    source = """
        from airflow.sdk import DAG, task

        with DAG("built"):
            @task
            def greet():
                import sys
                import greetings
                return [greetings.WORD, sys.prefix]

            greet()
    """
    project({"dag.py": source, "leoflow.yaml": "dependencies: [greetings]"})
    finished = leoflow("run", "dag.py", "--format", "json", env=airflow_env)
    assert finished.status == 0, finished.stderr
    assert "Building an environment with apache-airflow==3.3.*, greetings." in finished.stderr
    word, prefix = finished.json["tasks"]["greet"]["xcom"]["return_value"]
    assert (word, Path(prefix).parent) == ("hello", wheels.parent / "leoflow/environments")


def test_a_native_tasks_script_gets_the_tasks_environment(wheels, project, leoflow):
    write_wheel(wheels, "apache-airflow", "3.3.2", {"airflow.py": "WORD = 'hello'"})
    source = """
        from airflow.providers.standard.operators.bash import BashOperator
        from airflow.sdk import DAG

        with DAG("scripted"):
            BashOperator(task_id="greet", bash_command="./greet", cwd=".")
    """
    root = project(
        {"dag.py": source, "greet": "#!/usr/bin/env python3\nimport airflow\nprint(airflow.WORD)\n"}
    )
    (root / "greet").chmod(0o700)
    greet = leoflow("run", "dag.py", "--format", "json").json["tasks"]["greet"]
    assert (greet["path"], greet["xcom"]) == ("native", {"return_value": "hello"})
