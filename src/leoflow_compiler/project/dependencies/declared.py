"""What a project declares, and all that would be installed with it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from leoflow_compiler.catalog import Catalog
from leoflow_compiler.catalog.packages import AIRFLOW_ITSELF
from leoflow_compiler.core.diagnostics import Diagnostic
from leoflow_compiler.core.import_names import import_names
from leoflow_compiler.project.config.model import Config, mistake, refusal
from leoflow_compiler.project.dependencies.connectors import PROVIDER_PREFIX, connectors, provider_named
from leoflow_compiler.project.dependencies.indexes import Indexes
from leoflow_compiler.project.dependencies.installed import Installed, find_installed
from leoflow_compiler.project.dependencies.libraries import wanted_libraries
from leoflow_compiler.project.dependencies.python_version import RUNNING, allowed_pythons
from leoflow_compiler.project.dependencies.requirements import read_packages
from leoflow_compiler.project.dependencies.stated import Stated, without_extras
from leoflow_compiler.project.dependencies.synced import applies, libraries_shelf, synced_libraries
from leoflow_shim.core.suggest import did_you_mean


@dataclass(frozen=True)
class Declared:
    """Every distribution's name is normalised."""

    # What the deployment installs by name. Airflow itself is replaced by the packages of its extras.
    requirements: tuple[Requirement, ...]
    # What comes with Airflow, what is declared, and whatever the declared providers require.
    available: frozenset[str]
    # Top-level import names, and the module prefixes of providers.
    modules: frozenset[str]
    warnings: tuple[Diagnostic, ...]
    real_imports: tuple[Installed, ...] = ()
    # The folder in which `leoflow sync` installed those, with the libraries that they need.
    synced_libraries: str | None = None
    # What was read or looked for, as the cache's (access, path) pairs.
    inputs: tuple[tuple[str, str], ...] = ()
    # Declared only by a group, a lock file, or a file that leoflow.yaml doesn't name.
    others: tuple[Requirement, ...] = ()
    # Every limit on a version, from requirements, lock files and constraints, Airflow's own included.
    # They have no extras, so they can be written as a constraints file.
    constraints: tuple[Requirement, ...] = ()
    # The constraints on available packages that hold under the project's Python, without Airflow's own.
    pins: tuple[Requirement, ...] = ()
    constraint_urls: tuple[str, ...] = ()
    indexes: Indexes = field(default_factory=Indexes)
    # The oldest Python that both the project and leoflow can run on.
    python: str = "3.11"
    # The Python that it needs, if the running one won't do.
    missing_python: str | None = None


def read_declarations(config: Config, catalog: Catalog, homes: Sequence[str] = ()) -> Declared:
    """Raises UsageError with all the mistakes among them. `homes` is as for `read_packages`."""
    stated = read_stated(config, catalog, homes)
    declared = declared_by(stated, config, catalog)
    findings, installed = list(stated.findings), []
    if config.real_imports:
        wanted = wanted_libraries(config, stated, catalog)
        shelf = libraries_shelf(config, RUNNING, wanted.values(), stated.indexes)
        folder = synced_libraries(shelf, declared.constraints, RUNNING)
        for entry in find_installed(config, folder, wanted, declared.constraints):
            if isinstance(entry, Installed):
                installed.append(entry)
            else:
                findings.append(entry)
        stated.requirements += [Requirement(one.distribution) for one in installed if one.distribution]
        stated.inputs.add(("list", shelf))
        declared = replace(declared_by(stated, config, catalog), synced_libraries=folder)
    refuse_mistakes(findings)
    modules = declared.modules | {one.module for one in installed}
    return replace(declared, real_imports=tuple(installed), modules=modules)


def refuse_mistakes(findings: Iterable[Diagnostic]) -> None:
    if errors := [found for found in findings if found.severity == "error"]:
        raise refusal(*errors)


def read_stated(config: Config, catalog: Catalog, homes: Sequence[str] = ()) -> Stated:
    """The package files, with the providers that leoflow.yaml names."""
    stated = read_packages(config, homes)
    named = [*_from_connectors(config, catalog), *_from_providers(config, catalog)]
    stated.requirements[:0] = [entry for entry in named if isinstance(entry, Requirement)]
    stated.findings[:0] = [entry for entry in named if isinstance(entry, Diagnostic)]
    for requirement in (*stated.requirements, *stated.others, *stated.nearby, *stated.constraints):
        requirement.name = canonicalize_name(requirement.name)
    return stated


def declared_by(stated: Stated, config: Config, catalog: Catalog) -> Declared:
    """Without the packages of `real_imports`, and whatever mistakes there are."""
    requirements = _without_airflow(stated.requirements, catalog)
    others = _without_airflow([*stated.others, *stated.nearby], catalog)
    installed = _installed_by((*requirements, *others), catalog)
    available = catalog.preinstalled | _with_required(installed, catalog)
    modules = frozenset(module for name in available for module in modules_of(name, catalog))
    constraints, pythons = _constraints(stated), allowed_pythons(config)
    python, pinnable = pythons[0], available - AIRFLOW_ITSELF
    return Declared(
        requirements=requirements,
        available=available,
        modules=modules | set(config.provided or ()),
        warnings=tuple(found for found in stated.findings if found.severity == "warning"),
        inputs=tuple(sorted(stated.inputs)),
        others=tuple(each for each in others if each.name not in stated.local),
        constraints=constraints,
        pins=tuple(each for each in constraints if each.name in pinnable and applies(each, python)),
        constraint_urls=tuple(stated.constraint_urls),
        indexes=stated.indexes,
        python=python,
        missing_python=None if RUNNING in pythons else python,
    )


def _constraints(stated: Stated) -> tuple[Requirement, ...]:
    """Groups may contradict each other, so one counts only for a package that nothing else limits."""
    limits = [each for each in (*stated.requirements, *stated.constraints) if each.specifier or each.url]
    limited = {each.name for each in limits}
    for each in stated.others:
        if each.name not in limited and (each.specifier or each.url):
            limited.add(each.name)
            limits.append(each)
    return tuple(dict.fromkeys(map(without_extras, limits)))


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


def _from_providers(config: Config, catalog: Catalog) -> Iterator[Requirement | Diagnostic]:
    for index, name in enumerate(config.providers):
        if (package := provider_named(name)) in catalog.packages:
            yield Requirement(package)
        else:
            known = [one.removeprefix(PROVIDER_PREFIX) for one in catalog.packages if PROVIDER_PREFIX in one]
            help = did_you_mean(name, known, "list a newer provider's package under `dependencies:`")
            yield mistake(config.span_of("providers", index), f"unknown provider `{name}`", help)


def _without_airflow(requirements: Iterable[Requirement], catalog: Catalog) -> tuple[Requirement, ...]:
    found = []
    for requirement in requirements:
        if requirement.name not in AIRFLOW_ITSELF:
            found.append(requirement)
            continue
        for extra in sorted(map(canonicalize_name, requirement.extras)):
            found += [
                Requirement(name) for name in catalog.extras.get(extra, ()) if name not in AIRFLOW_ITSELF
            ]
    return tuple(found)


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


def modules_of(name: str, catalog: Catalog) -> Iterable[str]:
    if name in AIRFLOW_ITSELF:
        # `airflow` as a prefix would take in every provider.
        return ()
    if name in catalog.packages:
        return catalog.packages[name].prefixes
    if name.startswith(PROVIDER_PREFIX):
        return ["airflow.providers." + name.removeprefix(PROVIDER_PREFIX).replace("-", ".")]
    return import_names(name)
