"""Repositories as teams lay them out."""

import yaml

from sources import dag_source


def proposed(root, leoflow):
    assert leoflow("init").status == 0
    text = (root / "leoflow.yaml").read_text()
    return {key: value for key, value in yaml.safe_load(text).items() if key != "output"}, text


def test_tests_plugins_and_the_rest_of_a_monorepo_are_excluded(project, leoflow):
    files = {
        "flows/dags/a.py": dag_source("a", top="import links"),
        "flows/dags/tests/test_smoke.py": dag_source("smoke", top="import unittest"),
        "flows/plugins/links.py": "# Airflow's links to a DAG",
        "shop/api/views.py": "# Airflow's DAGs call this.\nimport json\nraise ValueError",
        "more/b.py": "# An Airflow DAG.\nfrom factory import make\ndag = make()",
        "more/factory.py": "from airflow.sdk import DAG\ndef make(): return DAG('b')",
        "flows/tests/dags/test_a.py": "import pytest\nfrom airflow.models import DagBag\nraise ValueError",
    }
    excluded = ["flows/plugins/**", "flows/tests/**", "shop/**"]
    assert proposed(project(files), leoflow)[0] == {"exclude": excluded}
    assert "Checked 3 DAGs in 4 files (1 gave no DAG): no problems" in leoflow("check").stderr


def test_a_helper_named_as_the_package_that_it_wraps_is_no_import_root(project, leoflow):
    files = {
        "jobs/a.py": dag_source("a", top="from acme_flows.utils.portal import client"),
        "jobs/b.py": dag_source("b", top="from acme_flows import settings"),
        "settings.py": "",
        "utils/portal.py": "from portal import Client\nclient = Client()",
    }
    assert proposed(project(files), leoflow)[0] == {"packages": {"acme_flows": "."}, "provided": ["portal"]}


def test_a_root_with_a_stray_marker_is_still_an_import_root(project, leoflow):
    files = {"__init__.py": "", "lib/names.py": "", "jobs/a.py": dag_source("a", top="import lib.names")}
    assert proposed(project(files), leoflow)[0] == {"import_roots": ["."]}


def test_files_of_settings_are_found_under_other_names(project, leoflow):
    files = {
        "flows/dags/a.py": dag_source("a", "retries=int(os.getenv('TRIES', 1))", top="import os, acme"),
        "flows/env.template": "TRIES=2",
        "flows/requirements_dev.txt": "pytest",
        "flows/requirements_prod.txt": "acme",
    }
    assert proposed(project(files), leoflow)[0] == {
        "compile": {"env_file": "flows/env.template"},
        "requirements": "flows/requirements_prod.txt",
    }


def test_an_empty_submodule_is_not_offered_as_a_package(project, leoflow):
    files = {
        ".gitmodules": '[submodule "shared"]\n\tpath = shared\n',
        "dags/a.py": dag_source("a", top="import shared.alerts, pandas, private_sdk"),
    }
    text = proposed(project(files), leoflow)[1]
    assert "git submodule update --init" in text
    assert yaml.safe_load(text)["dependencies"] == ["pandas"]


def test_the_dags_of_a_submodule_beside_ours_are_excluded(project, leoflow):
    files = {
        ".gitmodules": '[submodule "shared"]\n\tpath = shared\n',
        "dags/a.py": dag_source("a", top="import shared.alerts"),
        "shared/alerts.py": "",
        "shared/dags/a.py": dag_source("a"),
    }
    assert proposed(project(files), leoflow)[0] == {"exclude": ["shared/**"]}


def test_adding_the_hook_proposes_no_second_set_of_settings(project, leoflow):
    root = project({"a.py": dag_source("a"), "leoflow.yaml": "output: golden"})
    assert leoflow("init", "--hook").stdout == ""
    assert (root / ".pre-commit-config.yaml").exists()


def test_a_deployments_folder_that_is_a_variables_default_is_mapped(project, leoflow):
    top = "import os; n = int(open(os.getenv('FOLDER', '/srv/flows') + '/settings/tries').read())"
    files = {"dags/a.py": dag_source("a", "retries=n", top=top), "dags/settings/tries": "2"}
    assert proposed(project(files), leoflow)[0] == {"paths": {"/srv/flows": "dags"}}
    assert leoflow("check").status == 0


def test_a_module_of_the_dags_folder_is_not_offered_as_a_package(project, leoflow):
    files = {"dags/__init__.py": "", "dags/names.py": "", "tools/a.py": dag_source("a", top="import names")}
    assert proposed(project(files), leoflow)[0] == {"import_roots": ["dags"]}
