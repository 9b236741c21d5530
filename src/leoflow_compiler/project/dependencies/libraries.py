"""Which distribution to fetch for each entry of `real_imports`."""

from __future__ import annotations

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from leoflow_compiler.catalog import Catalog
from leoflow_compiler.core.import_names import import_names, well_known_distribution
from leoflow_compiler.project.config.model import Config
from leoflow_compiler.project.dependencies.stated import Stated


def is_providers_module(name: str) -> bool:
    return name.startswith("airflow.providers.") and all(map(str.isidentifier, name.split(".")))


def is_airflows(name: str) -> bool:
    """Of Airflow's code, only a provider's modules can run against the shim."""
    if is_providers_module(name):
        return False
    return name.partition(".")[0] == "airflow" or canonicalize_name(name).startswith("apache-airflow")


def wanted_libraries(config: Config, stated: Stated, catalog: Catalog) -> dict[str, Requirement]:
    """By entry, and with no version. One that is neither declared nor well known is left out, since a
    private name could be a stranger's package on a public index."""
    declared = [*stated.requirements, *stated.others]
    names = {each.name for each in declared} | catalog.preinstalled
    wanted = {}
    for entry in config.real_imports:
        name = catalog.package_of(entry) if is_providers_module(entry) else _distribution_for(entry, names)
        if name is None or name in stated.local or is_airflows(entry):
            continue
        wanted[entry] = requirement = Requirement(name)
        for each in (*declared, *stated.constraints):
            if each.name == name:
                requirement.extras = requirement.extras | each.extras
                # A lock file's address comes last, and names the commit.
                requirement.url = each.url or requirement.url
    return wanted


def _distribution_for(entry: str, declared: set[str]) -> str | None:
    name, module = canonicalize_name(entry), entry.partition(".")[0]
    if name in declared:
        return name
    holders = [one for one in declared if module in import_names(one)]
    if len(holders) == 1:
        return holders[0]
    if any(well_known_distribution(one) == name for one in import_names(name)):
        return name
    return well_known_distribution(module)
