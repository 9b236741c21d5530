"""What can be read off a repository's files without compiling them."""

from __future__ import annotations

import configparser
import os
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from leoflow_compiler.core.diagnostics import UsageError
from leoflow_compiler.loading.redaction.files import read_leniently
from leoflow_compiler.project.config.env_file import read_env_file
from leoflow_compiler.project.config.pins import read_variables_file
from leoflow_compiler.project.dependencies.requirements import NOT_DEPLOYED
from leoflow_compiler.project.discover.walk import may_hold_dags

_MAY_PIN_AIRFLOW = re.compile(
    r"requirements.*\.(txt|in)|pyproject\.toml|Dockerfile.*|.*compose.*\.ya?ml|Pipfile"
)
_AIRFLOW_PIN = re.compile(
    r"""^[^#\n]*?(?:apache[-_]airflow(?:\[[^]]*\])?["']?\s*(?:==|~=|=)\s*["']?[=~^]*|apache/airflow:(?:slim-)?)(\d)\.""",
    re.MULTILINE,
)
_FOR_TESTING = re.compile(r"ci|test|dev|example|sample|local", re.IGNORECASE)
_SECRET = re.compile(r"secret|passw|token|key|conn|url|credential|kwargs")
_ENV_FILE = re.compile(r"(.*[._-])?env([._-].*)?")
_DEPLOYED = re.compile(r"airflow|composer|mwaa|prod", re.IGNORECASE)
_TEST_CODE = re.compile(r"^\s*(import|from) (pytest|unittest)\b|^\s*def test_\w+\(\)", re.MULTILINE)
_SUBMODULE_PATH = re.compile(r"^\s*path\s*=\s*(.+?)\s*$", re.MULTILINE)
_IMPORT = re.compile(r"\bfrom\s+\.*\w+|^\s*(?:from\s+\.+\s+)?import\s.*|import_module\(.*", re.MULTILINE)
_LARGEST_SETTINGS = 2**20


def _env_values(file: str) -> dict[str, str]:
    """Nothing for a file that is mostly something else, such as a page about the environment."""
    held = read_env_file(file)
    if len(held.skipped_lines) >= len(held.values):
        return {}
    return held.values


def imported_names(source: str) -> frozenset[str]:
    """Top-level names, and some words that are none."""
    lines = _IMPORT.findall(source)
    return frozenset(re.findall(r"(?<!\w\.)\b\w+", "\n".join(lines)))


class Survey:
    """Paths are relative to the root."""

    def __init__(self, root: str) -> None:
        self.root = Path(root)

    @cached_property
    def files(self) -> list[Path]:
        """The nearest to the root first."""
        return sorted(self._walk(), key=lambda path: (len(path.parts), path))

    def _walk(self) -> Iterator[Path]:
        for folder, subfolders, names in os.walk(self.root):
            subfolders[:] = [
                name
                for name in subfolders
                if name != "node_modules" and may_hold_dags(os.path.join(folder, name))
            ]
            paths = (Path(folder, name) for name in names)
            yield from (path.relative_to(self.root) for path in paths if path.is_file())

    def text(self, path: Path) -> str:
        return read_leniently(str(self.root / path))

    def pinned_airflow(self) -> int | None:
        """The major version."""
        for path in self.files:
            if _MAY_PIN_AIRFLOW.fullmatch(path.name) and (pin := _AIRFLOW_PIN.search(self.text(path))):
                return int(pin[1])
        return None

    def uses_airflow_3(self, sources: Iterable[str]) -> bool:
        return any("airflow.sdk" in self.text(Path(source)) for source in sources)

    def requirements(self) -> Path | None:
        """At the root, or beside the one folder of DAGs; else the one there that is meant for deployment."""
        places = [Path()]
        if len(self.homes) == 1:
            places += self.homes
        candidates = []
        for path in self.files:
            if path.parent not in places or not path.match("requirements*.txt"):
                continue
            if path.name == "requirements.txt":
                return path
            if not NOT_DEPLOYED.search(path.name):
                candidates.append(path)
        deployed = [path for path in candidates if _DEPLOYED.search(path.name)]
        if deployed:
            candidates = deployed
        if len(candidates) == 1:
            return candidates[0]
        return None

    @cached_property
    def _sources(self) -> list[Path]:
        """Python files, without the tests."""
        python = (path for path in self.files if path.suffix == ".py")
        return [path for path in python if self._test_folders.isdisjoint(path.parents)]

    @cached_property
    def homes(self) -> set[Path]:
        """The folders that hold a `dags`."""
        inside = (path for path in self._sources if "dags" in path.parts[:-1])
        return {Path(*path.parts[: path.parts.index("dags")]) for path in inside}

    @cached_property
    def _test_folders(self) -> set[Path]:
        """Under `dags`, Airflow loads even these."""
        folders: set[Path] = set()
        for path in self.files:
            at = next((at for at, name in enumerate(path.parts[:-1]) if name in ("test", "tests")), None)
            if at is None or path.suffix != ".py" or "dags" in path.parts[:at]:
                continue
            folder = Path(*path.parts[: at + 1])
            if folder not in folders and _TEST_CODE.search(self.text(path)):
                folders.add(folder)
        return folders

    def folders_without_dags(self) -> list[Path]:
        """Their files may mention DAGs, but Airflow doesn't look for any there."""
        beside = [path for path in self._submodules if path.parent in self.homes and path.name != "dags"]
        return sorted({*self._test_folders, *beside, *(home / "plugins" for home in self.homes)})

    def unrelated_folders(self, likely_dags: Iterable[str], builders: Iterable[str]) -> list[Path]:
        """The other parts of a monorepo, whose files only mention Airflow. `builders` are import names."""
        if not self.homes:
            return []
        verdicts: dict[Path, bool] = {}
        leads_to_airflow = self._names_leading_to({"airflow", *builders})
        for file in likely_dags:
            path = Path(file)
            if not path.is_relative_to(self.root) or path.suffix != ".py":
                continue
            if folder := self._branch_without_dags(path.relative_to(self.root)):
                is_unrelated = leads_to_airflow.isdisjoint(self._top_names(path.relative_to(self.root)))
                verdicts[folder] = verdicts.get(folder, True) and is_unrelated
        return sorted(folder for folder, is_unrelated in verdicts.items() if is_unrelated)

    def _branch_without_dags(self, path: Path) -> Path | None:
        """The highest folder above the file that neither is, holds nor lies in a `dags`."""
        if "dags" in path.parts:
            return None
        for folder in reversed(path.parents):
            if not any(home.is_relative_to(folder) for home in self.homes):
                return folder
        return None

    def _names_leading_to(self, names: set[str]) -> set[str]:
        """With the names of the repository's modules and folders that import one of them."""
        leading = set(names)
        for path in self._sources:
            if not names.isdisjoint(self._top_names(path)):
                leading.update(path.with_suffix("").parts)
        return leading

    def _top_names(self, path: Path) -> frozenset[str]:
        return imported_names(self.text(path))

    @cached_property
    def _submodules(self) -> list[Path]:
        listing = Path(".gitmodules")
        return list(map(Path, _SUBMODULE_PATH.findall(self.text(listing)))) if listing in self.files else []

    def empty_submodules(self) -> list[Path]:
        return [path for path in self._submodules if not any((self.root / path).glob("*"))]

    @cached_property
    def _imported(self) -> set[str]:
        """Dotted names, as far as the first line of each import statement shows them."""
        names = set()
        for path in self._sources:
            for module, taken in re.findall(
                r"^\s*(?:from|import) ([\w.]+)(?: import [(\s]*(\w+))?", self.text(path), re.MULTILINE
            ):
                names.add(f"{module}.{taken}" if taken else module)
        return names

    def holder_of(self, module: str) -> Path | None:
        """The one folder from which a module could be imported."""
        folders = set()
        for path in self._sources:
            if module in (parts := path.with_suffix("").parts):
                folders.add(Path(*parts[: parts.index(module)]))
        folders = {folder for folder in folders if not self._is_package(folder, module)}
        return folders.pop() if len(folders) == 1 else None

    def _is_package(self, folder: Path, module: str) -> bool:
        """Then its module is imported by a longer name, and the short one means an installed package."""
        if not folder.parts or folder.name in ("dags", "plugins"):
            return False
        longer = f".{folder.name}.{module}."
        marked = (self.root / folder / "__init__.py").exists()
        return marked or any(longer in f".{name}." for name in self._imported)

    def is_named(self, module: str) -> bool:
        """Whether the root is imported by this name, which a checkout's folder need not have."""
        if module == self.root.name.replace("-", "_"):
            return True
        own = {path.with_suffix("").parts[0] for path in self._sources}
        below = {name.split(".")[1] for name in self._imported if name.startswith(f"{module}.")}
        return len(below) > 1 and below <= own

    def file_of_pins(self, kind: str, wanted: set[str]) -> Path | None:
        """The file that has most of these names; among equals, one that is meant for testing."""
        read = read_variables_file if kind == "variables" else _env_values
        ranked = []
        for path in self.files:
            # A plain `.env` holds one person's secrets, and is missing from other checkouts.
            is_env = (
                _ENV_FILE.fullmatch(path.name) and path.name != ".env" and path.suffix not in (".py", ".sh")
            )
            likely = path.suffix == ".json" if kind == "variables" else is_env
            if likely and (self.root / path).stat().st_size < _LARGEST_SETTINGS:
                try:
                    found = len(wanted & read(str(self.root / path)).keys())
                except UsageError:
                    continue
                ranked += [(found, bool(_FOR_TESTING.search(path.name)), path)] * bool(found)
        return max(ranked, key=lambda entry: entry[:2])[2] if ranked else None

    def airflow_settings(self, wanted: set[str]) -> dict[str, str]:
        """From the repository's airflow.cfg, or its one for testing. What may be a secret is left out."""
        files = [path for path in self.files if path.match("*airflow*.cfg")]
        for path in sorted(files, key=lambda path: not _FOR_TESTING.search(path.name)):
            parser = configparser.ConfigParser(interpolation=None, strict=False)
            try:
                parser.read_string(self.text(path))
            except configparser.Error:
                continue
            held = {f"{section}.{key}": text for section in parser for key, text in parser[section].items()}
            plain = [name for name in sorted(wanted & held.keys()) if not _SECRET.search(name)]
            # Airflow expands `$NAME` there, and a pin stays as written.
            if found := {name: held[name] for name in plain if "$" not in held[name]}:
                return found
        return {}

    def mapping_for(self, absolute: str) -> tuple[str, Path] | None:
        """A folder of the deployment above this path, and where it lies here."""
        parts = Path(absolute).parts
        for start in range(2, len(parts)):
            rest = parts[start:]
            homes = {
                Path(*path.parts[:at])
                for path in self.files
                for at in range(len(path.parts))
                if path.parts[at : at + len(rest)] == rest
            }
            if len(homes) == 1:
                return str(Path(*parts[:start])), homes.pop()
        return (absolute, Path()) if parts[-1] == "dags" else None
