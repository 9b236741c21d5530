"""How `run` gets Airflow without `--python`. The real uv installs from a folder of wheels, with no network."""

import json
import subprocess
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from leoflow_runner.core.errors import Refusal
from leoflow_runner.engines.environment import python_with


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
        (python,) = set(pool.map(lambda names: python_with(names, notices.append), orders))
    assert installed(python) == {"apache-airflow==3.3.2", "first==1.0", "second==1.0"}
    assert len(notices) == 1
    assert installed(python_with([], notices.append)) == {"apache-airflow==3.3.2"}


def test_a_build_that_failed_is_done_again(wheels, capsys):
    write_wheel(wheels, "apache-airflow", "3.3.2")
    with pytest.raises(Refusal, match="fix the dependencies"):
        python_with(["late"], print)
    assert "late" in capsys.readouterr().err
    write_wheel(wheels, "late", "1.0")
    assert "late==1.0" in installed(python_with(["late"], print))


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
