"""Whether a change of settings can change what a file gave, so that `init` must compile it again."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from leoflow_artifact import archives
from leoflow_compiler.pipeline.results import FileResult
from leoflow_compiler.tools.init.survey import imported_names
from leoflow_shim.core.problems import SubjectKind

Settings = Mapping[str, Any]

_PINS: tuple[SubjectKind, ...] = ("env", "variables", "config", "dbt-project")
# By key: the subjects of the findings that it answers. Any other key can affect every file.
_ANSWERS: dict[str, tuple[SubjectKind, ...]] = {
    "features": ("feature",),
    "connectors": ("provider", "imports"),
    "dependencies": ("provider", "imports"),
    "provided": ("imports",),
    "import_roots": ("imports",),
    "packages": ("imports",),
    "real_imports": ("imports", "package", "import"),
    "paths": ("outside-path",),
    "compile": _PINS,
    "profiles": _PINS,
}
# These only declare what a finding has named, so they can't fix any other error.
_DECLARATIONS = frozenset({"features", "connectors", "dependencies", "provided"})


class Changes:
    """Of one repository, whose files are taken to stay as they are."""

    def __init__(self, root: str) -> None:
        self._root = Path(root)
        self._imported_by = cache(_imported_by)
        self._modules_in = cache(_modules_in)

    def affect(self, result: FileResult, old: Settings, new: Settings) -> bool:
        for key in {*old, *new}:
            if old.get(key) != new.get(key) and self._key_affects(result, key, old, new):
                return True
        return False

    def _key_affects(self, result: FileResult, key: str, old: Settings, new: Settings) -> bool:
        if key not in _ANSWERS or (result.failed and key not in _DECLARATIONS):
            return True
        # Without the entry, a finding that it answered would come back.
        if not set(old.get(key, ())) <= set(new.get(key, ())):
            return True
        for found in result.diagnostics:
            if any(subject.kind in _ANSWERS[key] for subject in found.subjects):
                return True
        if key in ("compile", "profiles"):
            # A condition that was taken to pass gives no finding, and a pin may fail it.
            return any(json.loads(artifact.text).get("assumes") for artifact in result.artifacts)
        added = set(new.get(key, ())) - set(old.get(key, ()))
        if key == "import_roots":
            return any(self._imports(result, self._modules_in(self._root / folder)) for folder in added)
        return key in ("packages", "real_imports") and self._imports(result, added)

    def _imports(self, result: FileResult, names: Iterable[str]) -> bool:
        return any(not self._imported_by(module).isdisjoint(names) for module in result.modules)


def _imported_by(module: str) -> frozenset[str]:
    try:
        text = archives.read_bytes(module).decode(errors="replace")
    except OSError:
        return frozenset()
    return imported_names(text)


def _modules_in(folder: Path) -> frozenset[str]:
    return frozenset(path.stem for path in folder.iterdir() if path.is_dir() or path.suffix == ".py")
