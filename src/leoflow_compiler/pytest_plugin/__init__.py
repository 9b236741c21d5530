"""Offers a project's DAGs to pytest. The compiler is imported only when a test asks for them."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from leoflow_compiler.api import Dag, Project
    from leoflow_compiler.pytest_plugin.runs import CompiledProject, DagRunner


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("leoflow_paths", "DAG files or folders for the leoflow fixtures", type="paths")
    parser.addini("leoflow_profile", "the one profile for the leoflow fixtures; the default is all")
    parser.addoption("--leoflow-profile", metavar="NAME", help="in place of the setting leoflow_profile")
    parser.addoption("--leoflow-python", metavar="EXE", help="an environment with Airflow, for leoflow_run")


def _paths(config: pytest.Config) -> list[Path]:
    if _has_stray_root(config):
        pytest.fail(
            f"pytest took {config.rootpath} for the project, since it read the path after --leoflow-python "
            "as a test's; write --leoflow-python=EXE",
            pytrace=False,
        )
    return config.getini("leoflow_paths") or [config.rootpath]


def _has_stray_root(config: pytest.Config) -> bool:
    """pytest picks its root folder before it knows our options, from every argument that is a path."""
    here = config.invocation_params.dir
    if "--leoflow-python" not in config.invocation_params.args or config.getoption("rootdir"):
        return False
    python = Path(os.path.abspath(here / config.getoption("--leoflow-python")))
    if not python.exists() or not python.is_relative_to(config.rootpath):
        return False
    is_own_project = config.inipath is not None and here.is_relative_to(config.rootpath)
    return not is_own_project and not config.rootpath.is_relative_to(here)


def _profile(config: pytest.Config) -> str | None:
    return config.getoption("--leoflow-profile") or config.getini("leoflow_profile") or None


@pytest.fixture(scope="session")
def leoflow_project(pytestconfig: pytest.Config) -> Project:
    """The DAGs and diagnostics under `leoflow_paths`, by default pytest's root folder."""
    from leoflow_compiler.api import UsageError, load

    try:
        return load(*_paths(pytestconfig), profile=_profile(pytestconfig))
    except UsageError as error:
        problem = str(error)
    pytest.fail(problem, pytrace=False)


@pytest.fixture(scope="session")
def leoflow_dags(leoflow_project: Project) -> tuple[Dag, ...]:
    """The DAGs. It fails if a file has errors or there is no DAG, since a policy would then hold unseen."""
    errors = [
        f"{found.file}:{found.line}: {found.rule}: {found.message}"
        for found in leoflow_project.diagnostics
        if found.severity == "error"
    ]
    if errors or not leoflow_project.dags:
        pytest.fail("\n".join(errors) or "leoflow found no DAG; set `leoflow_paths`", pytrace=False)
    return leoflow_project.dags


@pytest.fixture(scope="session")
def _leoflow_compiled(pytestconfig: pytest.Config) -> CompiledProject:
    from leoflow_compiler.api import UsageError
    from leoflow_compiler.pytest_plugin.runs import CompiledProject

    try:
        return CompiledProject.of(_paths(pytestconfig), _profile(pytestconfig))
    except UsageError as error:
        problem = str(error)
    pytest.fail(problem, pytrace=False)


@pytest.fixture
def leoflow_run(pytestconfig: pytest.Config, _leoflow_compiled: CompiledProject) -> Iterator[DagRunner]:
    """A function that runs a DAG or some of its tasks, and gives their states, XComs and logs."""
    from leoflow_compiler.pytest_plugin.runs import DagRunner

    python = pytestconfig.getoption("--leoflow-python")
    if python and "/" in python:
        python = str(pytestconfig.invocation_params.dir / python)
    runner = DagRunner(_leoflow_compiled, python)
    yield runner
    runner.close()
