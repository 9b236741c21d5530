"""What can be read off a repository's files without compiling them."""

from __future__ import annotations

import configparser
import os
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from leoflow_compiler.config.env_file import read_env_file
from leoflow_compiler.config.pins import read_variables_file
from leoflow_compiler.diagnostics import UsageError
from leoflow_compiler.discover.files import may_hold_dags

_MAY_PIN_AIRFLOW = re.compile(
    r"requirements.*\.(txt|in)|pyproject\.toml|Dockerfile.*|.*compose.*\.ya?ml|Pipfile"
)
_AIRFLOW_PIN = re.compile(
    r"""^[^#\n]*?(?:apache[-_]airflow(?:\[[^]]*\])?["']?\s*(?:==|~=|=)\s*["']?[=~^]*|apache/airflow:(?:slim-)?)(\d)\.""",
    re.MULTILINE,
)
_FOR_TESTING = re.compile(r"ci|test|dev|example|sample|local", re.IGNORECASE)
_SECRET = re.compile(r"secret|passw|token|key|conn|url|credential|kwargs")
_LARGEST_SETTINGS = 2**20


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

    def _text(self, path: Path) -> str:
        return (self.root / path).read_text(encoding="utf-8-sig", errors="replace")

    def pinned_airflow(self) -> int | None:
        """The major version."""
        for path in self.files:
            if _MAY_PIN_AIRFLOW.fullmatch(path.name) and (pin := _AIRFLOW_PIN.search(self._text(path))):
                return int(pin[1])
        return None

    def uses_airflow_3(self, sources: Iterable[str]) -> bool:
        return any("airflow.sdk" in self._text(Path(source)) for source in sources)

    def requirements(self) -> Path | None:
        """At the root, or beside the one folder of DAGs."""
        homes = {
            path.parents[-1 - path.parts.index("dags")] for path in self.files if "dags" in path.parts[:-1]
        }
        places = [Path(), *(homes if len(homes) == 1 else ())]
        return next(
            (path for place in places if (self.root / (path := place / "requirements.txt")).is_file()), None
        )

    def holder_of(self, module: str) -> Path | None:
        """The one folder from which a module could be imported."""
        folders = set()
        for path in self.files:
            parts = path.with_suffix("").parts if path.suffix == ".py" else ()
            if module in parts:
                folders.add(Path(*parts[: parts.index(module)]))
        # Inside a package, a module is imported by another name.
        folders = {folder for folder in folders if not (self.root / folder / "__init__.py").exists()}
        return folders.pop() if len(folders) == 1 else None

    def file_of_pins(self, kind: str, wanted: set[str]) -> Path | None:
        """The file that has most of these names; among equals, one that is meant for testing."""
        read = read_variables_file if kind == "variables" else read_env_file
        ranked = []
        for path in self.files:
            # A plain `.env` holds one person's secrets, and is missing from other checkouts.
            likely = (
                path.suffix == ".json" if kind == "variables" else ".env" in path.name and path.name != ".env"
            )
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
                parser.read_string(self._text(path))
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
