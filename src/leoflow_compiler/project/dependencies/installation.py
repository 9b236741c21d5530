"""What an installer needs from the project's own files. It may hold credentials, so it is never stored."""

from __future__ import annotations

import copy
import re
from dataclasses import dataclass, field

from packaging.requirements import Requirement

from leoflow_compiler.catalog import Catalog
from leoflow_compiler.catalog.packages import AIRFLOW_ITSELF
from leoflow_compiler.project.config.model import Config
from leoflow_compiler.project.dependencies.declared import declared_by, read_stated, refuse_mistakes
from leoflow_compiler.project.dependencies.stated import Stated, exact_version, without_extras

# Tasks run on Airflow 3.3, with which the constraints of another release conflict.
_OTHER_RELEASE = re.compile(r"/apache/airflow/constraints-(?!3\.3\.)")


@dataclass
class InstallerLines:
    """Lines of requirements files."""

    requirements: list[str] = field(default_factory=list)
    constraints: list[str] = field(default_factory=list)
    options: list[str] = field(default_factory=list)


def installer_lines(config: Config, catalog: Catalog, homes: list[str]) -> InstallerLines:
    stated = read_stated(config, catalog, homes)
    refuse_mistakes(stated.findings)
    declared = declared_by(stated, config, catalog)
    dropped = AIRFLOW_ITSELF | _locked_for_another_release(stated)
    # By its bare name, a package from an address would be looked for on an index.
    constraints = [each for each in declared.constraints if each.url or each.name not in dropped]
    constraints += [without_extras(each) for each in stated.nearby if each.url]
    own = set(map(without_extras, declared.requirements))
    urls = [url for url in stated.constraint_urls if not _OTHER_RELEASE.search(url)]
    return InstallerLines(
        [with_credentials(each, stated) for each in declared.requirements],
        [with_credentials(each, stated) for each in constraints if each not in own],
        [*(f"--constraint {url}" for url in urls), *stated.indexes.as_pip_options()],
    )


def with_credentials(requirement: Requirement, stated: Stated) -> str:
    complete = copy.copy(requirement)
    complete.url = requirement.url and stated.full_addresses.get(requirement.url, requirement.url)
    return str(complete)


def _locked_for_another_release(stated: Stated) -> set[str]:
    """What a lock file chose to suit its Airflow, unless that is the one that tasks run on."""
    for each in stated.constraints:
        version = exact_version(each)
        if each.name == "apache-airflow" and version and not version.startswith("3.3."):
            limited = {one.name for one in stated.others}
            return limited - {one.name for one in stated.requirements if "airflow" not in one.name}
    return set()
