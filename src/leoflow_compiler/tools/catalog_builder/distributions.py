"""The generator's input: distributions as metadata and source text, from wheels or an environment."""

from __future__ import annotations

import configparser
import email
import importlib.metadata
import zipfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from packaging.utils import canonicalize_name

ENTRY_POINT_GROUP = "apache_airflow_provider"
AIRFLOW_CONFIG = "airflow/config_templates/config.yml"


@dataclass(frozen=True)
class Distribution:
    name: str
    version: str
    # Contents by POSIX path below site-packages.
    files: Mapping[str, bytes] = field(default_factory=dict)
    # PEP 508 strings, as in Requires-Dist.
    requirements: tuple[str, ...] = ()
    # The `module:function` that describes it to Airflow, if it is a provider.
    provider_info: str | None = None

    def modules(self) -> dict[str, str]:
        """The path of each module's file, by dotted name."""
        found = {}
        for path in sorted(self.files):
            parts = PurePosixPath(path).with_suffix("").parts
            if path.endswith(".py") and all(part.isidentifier() for part in parts):
                found[".".join(parts[:-1] if parts[-1] == "__init__" else parts)] = path
        return found


def from_wheel(wheel: Path) -> Distribution:
    with zipfile.ZipFile(wheel) as archive:
        paths = archive.namelist()
        info = {
            PurePosixPath(path).name: archive.read(path).decode()
            for path in paths
            if path.count("/") == 1 and path.endswith((".dist-info/METADATA", ".dist-info/entry_points.txt"))
        }
        files = {path: archive.read(path) for path in paths if _is_source(path)}
    return _distribution(info["METADATA"], info.get("entry_points.txt", ""), files)


def from_environment(site_packages: Iterable[Path], names: Iterable[str]) -> list[Distribution]:
    """Raises LookupError for a distribution that isn't installed there."""
    search_path = [str(folder) for folder in site_packages]
    found = []
    for name in names:
        installed = next(iter(importlib.metadata.distributions(name=name, path=search_path)), None)
        if installed is None:
            raise LookupError(f"{name} is not installed in {', '.join(search_path)}")
        files = {}
        for path in installed.files or ():
            # An image may have been stripped of some that the record lists.
            if _is_source(str(path)) and Path(path.locate()).is_file():
                files[str(path)] = path.read_binary()
        metadata = installed.read_text("METADATA") or installed.read_text("PKG-INFO") or ""
        found.append(_distribution(metadata, installed.read_text("entry_points.txt") or "", files))
    return found


def _is_source(path: str) -> bool:
    return path.endswith(".py") or path == AIRFLOW_CONFIG


def _distribution(metadata: str, entry_points: str, files: Mapping[str, bytes]) -> Distribution:
    headers = email.message_from_string(metadata)
    groups = configparser.ConfigParser(delimiters=("=",), interpolation=None, strict=False)
    groups.read_string(entry_points)
    return Distribution(
        canonicalize_name(headers["Name"]),
        headers["Version"],
        files,
        tuple(headers.get_all("Requires-Dist", ())),
        groups.get(ENTRY_POINT_GROUP, "provider_info", fallback=None),
    )
