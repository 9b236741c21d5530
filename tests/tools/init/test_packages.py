import pytest

from leoflow_compiler.tools.init.packages import Packages
from leoflow_compiler.tools.init.survey import Survey
from sources import write_files

SSH = "apache-airflow-providers-ssh==4.1.2"
CONSTRAINTS = "https://example.com/apache/airflow/constraints-2.10.1/constraints-3.12.txt"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"Dockerfile": "FROM apache/airflow:slim-2.10.5-python3.12 AS base"}, (2, "3.12", [])),
        ({"Dockerfile": "ARG V=3.1.0\r\nFROM apache/airflow:${V}-python3.13\r\n"}, (3, "3.13", [])),
        ({"Dockerfile": "FROM quay.io/astronomer/astro-runtime:12.6.0-python-3.11"}, (2, "3.11", [])),
        ({"Dockerfile": "FROM astrocrpublic.azurecr.io/runtime:3.0-5"}, (3, None, [])),
        (
            {
                "Dockerfile": f'FROM python:3.12-slim\nARG V=2.9.3\nRUN pip install "apache-airflow==$V" \\\n  {SSH}'
            },
            (2, "3.12", [SSH]),
        ),
        ({"Dockerfile": "FROM python:3.13", "web/Dockerfile": "FROM node:22"}, (None, None, [])),
        ({"requirements.txt": f'--constraint "{CONSTRAINTS}"\nfurl'}, (2, "3.12", [])),
        ({"pyproject.toml": '[tool.poetry.dependencies]\napache-airflow = "^2.8"'}, (2, None, [])),
        ({"pyproject.toml": '[project]\ndependencies = ["apache-airflow>=3.1,<4"]'}, (3, None, [])),
        ({"pyproject.toml": '[project]\ndependencies = ["apache-airflow>=2.8"]'}, (None, None, [])),
    ],
)
def test_versions(tmp_path, files, expected):
    packages = Packages(Survey(str(write_files(tmp_path, files))))
    assert (packages.airflow(), packages.python(), packages.providers()) == expected


@pytest.mark.parametrize("path", ["needs/airflow/all.txt", "/tmp/needs/airflow/all.txt"])
def test_the_file_that_the_image_installs_is_named(tmp_path, path):
    files = {
        "flows/Dockerfile": f"FROM apache/airflow:3.1.0\nRUN uv pip install \\\n -r {path}",
        "flows/needs/airflow/all.txt": "furl",
        "flows/needs/tasks/all.txt": "pandas",
    }
    assert str(Packages(Survey(str(write_files(tmp_path, files)))).file) == "flows/needs/airflow/all.txt"


def test_the_file_that_installs_airflow_is_named(tmp_path):
    files = {
        "requirements.txt": "poetry==2.2.1",
        "flows/dags/a.py": "",
        "flows/pyproject.toml": '[project]\ndependencies = ["apache-airflow"]',
    }
    assert str(Packages(Survey(str(write_files(tmp_path, files)))).file) == "flows/pyproject.toml"
