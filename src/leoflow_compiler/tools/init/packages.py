"""Which package file a repository deploys, and the versions that it and the Dockerfile give."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from leoflow_compiler.core.diagnostics import UsageError
from leoflow_compiler.project.config.model import Config
from leoflow_compiler.project.dependencies.python_version import allowed_pythons
from leoflow_compiler.project.dependencies.requirements import MANIFESTS, NOT_DEPLOYED, read_path
from leoflow_compiler.project.dependencies.stated import Stated, exact_version
from leoflow_compiler.tools.init.images import Image, airflow_image
from leoflow_compiler.tools.init.survey import Survey

_CONSTRAINTS_URL = re.compile(r"constraints-(\d)\.[\w.]+/constraints-(?:[a-z-]+-)?(3\.\d+)\.txt")


class Packages:
    """Paths are relative to the root."""

    def __init__(self, survey: Survey) -> None:
        self._survey = survey

    @cached_property
    def _candidates(self) -> dict[Path, Stated]:
        """Those that can be read and list something, the likeliest first."""
        found = {}
        for path in self._paths():
            stated = Stated()
            try:
                read_path(str(self._survey.root / path), stated, str(self._survey.root))
            except UsageError:
                continue
            is_sound = not any(one.severity == "error" for one in stated.findings)
            if is_sound and (stated.requirements or stated.others):
                found[path] = stated
        return found

    def _paths(self) -> Iterator[Path]:
        if requirements := self._survey.requirements():
            yield requirements
        yield from self._installed_in_image()
        homes = sorted(self._survey.homes)
        places = [*homes, *(above for home in homes for above in home.parents), Path()]
        for place in dict.fromkeys(places):
            names = ["requirements.txt", "requirements", "dags/requirements.txt"]
            for manifest, locks in MANIFESTS.items():
                names += [manifest] if (self._survey.root / place / manifest).exists() else locks
            yield from (place / name for name in names if (self._survey.root / place / name).exists())

    def _installed_in_image(self) -> Iterator[Path]:
        """Each is taken to be the one file of the repository whose path ends as it does in the image."""
        for name in self._image.requirement_files:
            parts = Path(name).parts
            for start in range(len(parts)):
                ending = parts[start:]
                alike = [path for path in self._survey.files if path.parts[-len(ending) :] == ending]
                if len(alike) == 1 and not NOT_DEPLOYED.search(alike[0].name):
                    yield alike[0]
                if alike:
                    break

    @cached_property
    def file(self) -> Path | None:
        """One that installs Airflow or a provider wins, since another may only install a tool."""
        for path, stated in self._candidates.items():
            if any(canonicalize_name(each.name).startswith("apache-airflow") for each in stated.requirements):
                return path
        return next((path for path, stated in self._candidates.items() if stated.requirements), None)

    @cached_property
    def _stated(self) -> Stated:
        return self._candidates[self.file] if self.file else Stated()

    @cached_property
    def _image(self) -> Image:
        paths = [path for path in self._survey.files if re.search("(Docker|Container)file", path.name)]
        for path in sorted(paths, key=lambda path: bool(NOT_DEPLOYED.search(str(path)))):
            if image := airflow_image(self._survey.text(path)):
                return image
        return Image(None, None, ())

    def airflow(self) -> int | None:
        """The major version."""
        deployed = _airflow_in(self._stated) or self._image.airflow
        others = filter(None, map(_airflow_in, self._candidates.values()))
        return deployed or next(others, None) or self._survey.pinned_airflow()

    def python(self) -> str | None:
        """Only if the package files don't already say the same."""
        urls = filter(None, map(_CONSTRAINTS_URL.search, self._stated.constraint_urls))
        version = self._image.python or next((url[2] for url in urls), None)
        config = Config(str(self._survey.root), requirements=str(self.file) if self.file else None)
        return None if allowed_pythons(config) == (version,) else version

    def airflow_home(self) -> str | None:
        home = self._image.home
        if home and home.startswith("/") and "$" not in home:
            return home
        return None

    def providers(self) -> list[str]:
        """The image's pins, apart from those on which the package file has a say."""
        stated = (*self._stated.requirements, *self._stated.constraints)
        pinned = {canonicalize_name(each.name) for each in stated if each.specifier}
        return [text for text in self._image.providers if Requirement(text).name not in pinned]


def _airflow_in(stated: Stated) -> int | None:
    for each in (*stated.constraints, *stated.requirements, *stated.others):
        if canonicalize_name(each.name) != "apache-airflow" or not each.specifier:
            continue
        if (version := exact_version(each)) and version[0].isdigit():
            return int(version[0])
        tried = [one.version.replace("*", "0") for one in each.specifier]
        tried += [f"{major}.{minor}.{patch}" for major in (2, 3) for minor in range(12) for patch in (0, 9)]
        majors = {version.partition(".")[0] for version in each.specifier.filter(tried)}
        if majors <= {"1", "2"} or "2" not in majors:
            return 2 if "2" in majors else 3
    urls = filter(None, map(_CONSTRAINTS_URL.search, stated.constraint_urls))
    return next((int(url[1]) for url in urls), None)
