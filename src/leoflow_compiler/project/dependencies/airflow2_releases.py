"""Which release of each provider a project on Airflow 2 has, as far as its pins tell."""

from __future__ import annotations

import json
from collections.abc import Iterable

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from leoflow_compiler.catalog.airflow2 import OLD_FOLDER, STANDARD, Release
from leoflow_compiler.catalog.reader import Catalog
from leoflow_compiler.catalog.storage import INDEX


def releases_of(requirements: Iterable[Requirement], catalog: Catalog) -> dict[str, Release]:
    """A provider that isn't listed may be at either. The standard one is listed only if it is installed."""
    old_index = json.loads((OLD_FOLDER / INDEX).read_bytes())
    releases: dict[str, Release] = {}
    for each in requirements:
        old = old_index.get(f"package {each.name}")
        if each.name == STANDARD:
            releases[each.name] = "either"
        elif old and each.name in catalog.packages:
            new_version = catalog.packages[each.name].version
            releases[each.name] = _release(each.specifier, Version(old["version"]), Version(new_version))
    if catalog.project_folder:
        # The project's own catalog holds the very release.
        for key in json.loads((catalog.project_folder / INDEX).read_bytes()):
            if key.startswith("package "):
                releases[key.removeprefix("package ")] = "new"
    return releases


def _release(pin: SpecifierSet, old: Version, new: Version) -> Release:
    """A provider removes things only in a major release, so the old one stands for all up to the next."""
    bounds = [Version(one.version.removesuffix(".*")) for one in pin if one.operator != "==="]
    allowed = [version for version in (old, new, *bounds) if pin.contains(version, prereleases=True)]
    majors = [version.major for version in allowed or bounds or (old, new)]
    if max(majors) <= old.major:
        return "old"
    return "new" if min(majors) > old.major else "either"
