"""What a project declares, and all that would be installed with it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from leoflow_compiler.catalog import Catalog
from leoflow_compiler.catalog.packages import AIRFLOW_ITSELF
from leoflow_compiler.core.diagnostics import Diagnostic
from leoflow_compiler.core.import_names import import_names
from leoflow_compiler.project.config.model import Config, mistake, refusal
from leoflow_compiler.project.dependencies.connectors import PROVIDER_PREFIX, connectors
from leoflow_compiler.project.dependencies.installed import Installed, find_installed
from leoflow_compiler.project.dependencies.requirements import read_requirements
from leoflow_shim.core.suggest import did_you_mean


@dataclass(frozen=True)
class Declared:
    """Every distribution's name is normalised."""

    # Airflow itself is replaced by the packages of its extras.
    requirements: tuple[Requirement, ...]
    # What comes with Airflow, what is declared, and whatever the declared providers require.
    available: frozenset[str]
    # Top-level import names, and the module prefixes of providers.
    modules: frozenset[str]
    warnings: tuple[Diagnostic, ...]
    real_imports: tuple[Installed, ...] = ()
    # The requirements files that were read.
    files: tuple[str, ...] = ()


def read_declarations(config: Config, catalog: Catalog) -> Declared:
    """Raises UsageError with all the mistakes among them."""
    files: set[str] = set()
    entries = [*_from_connectors(config, catalog), *read_requirements(config, files), *find_installed(config)]
    installed = tuple(entry for entry in entries if isinstance(entry, Installed))
    entries += [Requirement(one.distribution) for one in installed if one.distribution]
    findings = tuple(entry for entry in entries if isinstance(entry, Diagnostic))
    if errors := [found for found in findings if found.severity == "error"]:
        raise refusal(*errors)
    requirements = tuple(
        each for entry in entries if isinstance(entry, Requirement) for each in _normalised(entry, catalog)
    )
    available = catalog.preinstalled | _with_required(_installed_by(requirements, catalog), catalog)
    modules = frozenset(module for name in available for module in _modules_of(name, catalog))
    return Declared(
        requirements,
        available,
        modules | {one.module for one in installed} | set(config.provided or ()),
        findings,
        installed,
        tuple(sorted(files)),
    )


def _from_connectors(config: Config, catalog: Catalog) -> Iterator[Requirement | Diagnostic]:
    known = connectors(catalog)
    for index, name in enumerate(config.connectors):
        # A short name may be spelt as in the package's name, with dashes.
        if package := known.get(name.lower()) or known.get(name.lower().replace("-", ".")):
            yield Requirement(package)
        else:
            otherwise = "use a connection type such as `postgres`, or list the package under `dependencies:`"
            help = did_you_mean(name, known, otherwise)
            yield mistake(config.span_of("connectors", index), f"unknown connector `{name}`", help)


def _normalised(requirement: Requirement, catalog: Catalog) -> list[Requirement]:
    requirement.name = canonicalize_name(requirement.name)
    if requirement.name not in AIRFLOW_ITSELF:
        return [requirement]
    extras = sorted(map(canonicalize_name, requirement.extras))
    names = [name for extra in extras for name in catalog.extras.get(extra, ())]
    return [Requirement(name) for name in names if name not in AIRFLOW_ITSELF]


def _installed_by(requirements: Iterable[Requirement], catalog: Catalog) -> Iterator[str]:
    for requirement in requirements:
        yield requirement.name
        if requirement.name.startswith(PROVIDER_PREFIX):
            # A provider's extra is named after the other provider, or the library, that it adds.
            for extra in map(canonicalize_name, requirement.extras):
                yield PROVIDER_PREFIX + extra if PROVIDER_PREFIX + extra in catalog.packages else extra


def _with_required(names: Iterable[str], catalog: Catalog) -> frozenset[str]:
    found = set(names)
    pending = list(found)
    while pending:
        package = catalog.packages.get(pending.pop())
        required = set(package.requires if package else ()) - found
        found |= required
        pending += required
    return frozenset(found)


def _modules_of(name: str, catalog: Catalog) -> Iterable[str]:
    if name in AIRFLOW_ITSELF:
        # `airflow` as a prefix would take in every provider.
        return ()
    if name in catalog.packages:
        return catalog.packages[name].prefixes
    if name.startswith(PROVIDER_PREFIX):
        return ["airflow.providers." + name.removeprefix(PROVIDER_PREFIX).replace("-", ".")]
    return import_names(name)
