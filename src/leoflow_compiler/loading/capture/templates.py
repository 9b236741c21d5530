"""Finds template files where Airflow's Jinja loader would."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from typing import Any

from leoflow_artifact.values import Unencodable
from leoflow_compiler.loading.outcome import MAX_FILE_BYTES
from leoflow_shim.symbolic.files import disk, within
from leoflow_shim.symbolic.value import RuntimeValue

_TEMPLATE_ENDINGS = (".sql", ".hql", ".sh", ".bash", ".j2", ".jinja", ".jinja2", ".tpl", ".html")
NOT_FOLDERS = "`template_searchpath` is neither text nor a list of folders"


def _lists_folders(searchpath: object) -> bool:
    if not isinstance(searchpath, Iterable):
        return False
    if isinstance(searchpath, Iterator):
        return True
    return all(isinstance(entry, RuntimeValue | str | os.PathLike) for entry in searchpath)


class TemplateFolders:
    def __init__(self, dag_file: str, searchpath: Any) -> None:
        self._folders = [os.path.dirname(dag_file)]
        # Past a folder that can't be searched, a file that is found may not be the one Airflow finds.
        self.complete = not isinstance(searchpath, RuntimeValue)
        # Those that were given relative to the working directory.
        self._relative: set[str] = set()
        # Airflow takes any value, and fails only when it comes to look for a template.
        self.is_usable = not self.complete or _lists_folders(searchpath or ())
        for entry in (searchpath or ()) if self.complete and self.is_usable else ():
            folder = "" if isinstance(entry, RuntimeValue) else disk.in_checkout(os.path.abspath(entry))
            if folder and not os.path.isabs(entry):
                self._relative.add(folder)
            if not within(folder, disk.folders):
                self.complete = False
                break
            self._folders.append(folder)

    def all_templates(self) -> list[str]:
        paths = []
        pending = [folder for folder in self._folders if os.path.isdir(folder)]
        for folder in pending:
            for name in disk.names_in(folder):
                path = os.path.join(folder, name)
                if name.endswith(_TEMPLATE_ENDINGS):
                    paths.append(path)
                elif name[0] == "." or name == "__pycache__" or os.path.islink(path):
                    continue
                elif os.path.isdir(path) and not disk.is_secret(path):
                    pending.append(path)
        return paths

    def find(self, name: str) -> tuple[str, str] | None:
        """The file's path and text. Jinja drops a leading slash, and refuses to climb."""
        if not self.is_usable:
            raise Unencodable(f"Airflow fails as it looks for {name}, since {NOT_FOLDERS}")
        pieces = [piece for piece in name.split("/") if piece not in ("", ".")]
        if ".." in pieces or "\n" in name:
            return None
        for folder in self._folders:
            if os.path.isfile(path := os.path.join(folder, *pieces)):
                if folder in self._relative and folder != self._folders[0]:
                    disk.absolute(name, "`template_searchpath`")
                if os.path.getsize(path) > MAX_FILE_BYTES:
                    raise Unencodable(f"the template {name} is larger than {MAX_FILE_BYTES >> 20} MB")
                with open(path, encoding="utf-8-sig") as file:
                    return path, file.read()
        return None
