"""Offers a project's DAGs to pytest. The compiler is imported only when a test asks for them."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from leoflow_compiler.api import Dag, Project


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("leoflow_paths", "DAG files or folders for the leoflow fixtures", type="paths")
    parser.addini("leoflow_profile", "the one profile for the leoflow fixtures; the default is all")
    parser.addoption("--leoflow-profile", metavar="NAME", help="in place of the setting leoflow_profile")


@pytest.fixture(scope="session")
def leoflow_project(pytestconfig: pytest.Config) -> Project:
    """The DAGs and diagnostics under `leoflow_paths`, by default pytest's root folder."""
    from leoflow_compiler.api import UsageError, load

    paths = pytestconfig.getini("leoflow_paths") or [pytestconfig.rootpath]
    profile = pytestconfig.getoption("--leoflow-profile") or pytestconfig.getini("leoflow_profile")
    try:
        return load(*paths, profile=profile or None)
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
