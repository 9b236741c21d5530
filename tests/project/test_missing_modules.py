"""An import that nothing supplies."""

import json

import pytest
import yaml

from sources import dag_source


def severities(finished):
    found = finished.json["diagnostics"]
    return {one["file"]: one["severity"] for one in found if one["rule"] == "undeclared-import"}


FILES = {
    "gone.py": dag_source("gone", top="import helper_gone"),
    "guarded.py": dag_source("guarded", top="try: import helper_gone\nexcept ImportError: pass"),
    "suppressed.py": dag_source(
        "suppressed", top="import contextlib\nwith contextlib.suppress(ImportError): import helper_gone"
    ),
    "in_a_body.py": dag_source("in_a_body", top="def later(): import helper_gone"),
    "with_airflow.py": dag_source("with_airflow", top="import markupsafe"),
    "with_pandas.py": dag_source("with_pandas", top="import numpy"),
    "with_airflow_2.py": dag_source("with_airflow_2", top="import flask_appbuilder"),
}


@pytest.mark.parametrize(
    ("config", "errors"),
    [
        ("", ""),
        ("dependencies: [pandas]", "gone with_airflow_2"),
        ("dependencies: []", "gone with_pandas with_airflow_2"),
        ("dependencies: [pandas]\nairflow_version: 2", "gone"),
        ("dependencies: [a-private-package]", "gone"),
        ("provided: [helper_gone, numpy]", "with_airflow_2"),
        ("dependencies: []\nignore: [undeclared-import]", ""),
    ],
)
def test_it_is_an_error_where_the_packages_are_stated(project, leoflow, config, errors):
    project({**FILES, "leoflow.yaml": config})
    finished = leoflow("check", "--format", "json")
    failing = {file for file, severity in severities(finished).items() if severity == "error"}
    assert failing == {f"{name}.py" for name in errors.split()}
    assert finished.status == (1 if errors else 0)


def test_a_baseline_of_the_warning_accepts_the_error(project, leoflow):
    message = "`helper_gone` is neither a module of this project nor a declared dependency"
    entry = {"file": "gone.py", "rule": "undeclared-import", "message": message, "count": 1}
    project(
        {
            "gone.py": FILES["gone.py"],
            "leoflow.yaml": "dependencies: [requests]\nbaseline: baseline.json",
            "baseline.json": json.dumps({"version": 1, "findings": [entry]}),
        }
    )
    assert leoflow("check", "--strict").status == 0


def test_init_provides_only_what_an_import_needs(project, leoflow):
    optional = dag_source("optional", top="try: import speedup\nexcept ImportError: pass")
    root = project({"gone.py": FILES["gone.py"], "optional.py": optional, "requirements.txt": "requests"})
    leoflow("init")
    assert yaml.safe_load((root / "leoflow.yaml").read_text())["provided"] == ["helper_gone"]
    assert leoflow("check").status == 0
