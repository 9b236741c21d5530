"""The requirements.txt and the Dockerfile of a bundle."""

from __future__ import annotations

import copy
import json
import re
from collections.abc import Mapping

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from leoflow_compiler.catalog import Catalog
from leoflow_compiler.project.dependencies.declared import Declared
from leoflow_compiler.project.dependencies.stated import exact_version

DAGS_FOLDER = "/opt/airflow/dags"
COMMON_PROVIDERS = (
    *("amazon", "celery", "cncf-kubernetes", "databricks", "dbt-cloud", "docker", "ftp", "google", "http"),
    *("microsoft-azure", "mysql", "postgres", "redis", "sftp", "slack", "snowflake", "ssh"),
)
_CREDENTIALS = re.compile(r"(?<=://)(?!git@|\$\{\w+\}(:\$\{\w+\})?@)[^/\s]*@|\?\S*")
_AIRFLOWS_CONSTRAINTS = re.compile(r"/apache/airflow/constraints-(\d[^/]*)/")


def requirements_text(declared: Declared, used: set[str], catalog: Catalog, common_providers: bool) -> str:
    """`used` are the names of the packages that the artifacts depend on."""
    urls = _constraint_urls(declared, airflow_version(declared, catalog))
    names = {canonicalize_name(requirement.name) for requirement in declared.requirements}
    wanted = used - catalog.preinstalled
    pinned = {pin.name for pin in declared.pins}
    needed = [*declared.requirements, *map(Requirement, wanted - names - pinned)]
    if not urls:
        needed = [_as_checked(requirement, declared, catalog) for requirement in needed]
    lines = set(map(str, needed))
    if common_providers:
        common = {f"apache-airflow-providers-{name}" for name in COMMON_PROVIDERS}
        lines |= common - wanted - names - pinned
        wanted |= common
    for pin in (*declared.pins, *declared.constraints):
        is_installed = pin.name in names or pin.name in wanted or pin in declared.pins
        if is_installed and not _is_stated(pin, declared):
            lines.add(str(pin))
    options = [line for line in declared.indexes.as_pip_options() if "file:" not in line]
    options += [f"--constraint {url}" for url in urls]
    return "".join(f"{_CREDENTIALS.sub('', line)}\n" for line in [*options, *sorted(lines)])


def _as_checked(requirement: Requirement, declared: Declared, catalog: Catalog) -> Requirement:
    """A provider that the project gives no version gets the one that the DAGs were checked against."""
    package = catalog.packages.get(requirement.name)
    is_limited = any(limit.name == requirement.name for limit in declared.constraints)
    if package is None or is_limited or requirement.name in catalog.preinstalled:
        return requirement
    exact = copy.copy(requirement)
    exact.specifier = SpecifierSet(f"=={package.version}")
    return exact


def _constraint_urls(declared: Declared, version: str) -> list[str]:
    """The constraints of another Airflow release would conflict with the image's packages."""
    urls = []
    for url in declared.constraint_urls:
        release = _AIRFLOWS_CONSTRAINTS.search(url)
        if release is None or release[1] == version:
            urls.append(url)
    return urls


def _is_stated(pin: Requirement, declared: Declared) -> bool:
    stated = [(one.name, one.specifier, one.url) for one in declared.requirements]
    return (pin.name, pin.specifier, pin.url) in stated


def airflow_version(declared: Declared, catalog: Catalog) -> str:
    for requirement in declared.constraints:
        version = exact_version(requirement)
        if requirement.name == "apache-airflow" and version and version.startswith(("3.2.", "3.3.")):
            return version
    for url in declared.constraint_urls:
        release = _AIRFLOWS_CONSTRAINTS.search(url)
        if release and re.fullmatch(r"3\.[23]\.\d+", release[1]):
            return release[1]
    return catalog.airflow_version


def dockerfile_text(version: str, python: str, settings: Mapping[str, str]) -> str:
    lines = [
        f"FROM apache/airflow:{version}-python{python}",
        "COPY requirements.txt /requirements.txt",
        "# Naming Airflow keeps pip from replacing the image's.",
        f'RUN pip install --no-cache-dir "apache-airflow=={version}" --requirement /requirements.txt',
        f"COPY --chown=airflow:root . {DAGS_FOLDER}",
    ]
    lines += [f"ENV {name}={json.dumps(value, ensure_ascii=False)}" for name, value in settings.items()]
    return "\n".join(lines) + "\n"
