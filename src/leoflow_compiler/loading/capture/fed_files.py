"""Finds and reads the project's files that feed a task, and keeps secrets out of fingerprints."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import os
import re
from collections.abc import Iterable, Iterator

from leoflow_artifact import archives
from leoflow_artifact.airflow.sensitive import is_sensitive
from leoflow_compiler.loading.capture.folders import DBT_PROJECT, dbt_folders, files_under
from leoflow_compiler.loading.capture.locator import Locator
from leoflow_compiler.loading.capture.plugin_macros import plugin_macros_in
from leoflow_compiler.loading.capture.project_paths import ProjectPaths
from leoflow_compiler.loading.capture.secrets import file_secrets, revealed_secrets
from leoflow_compiler.loading.code.digests import data_in, digest_of
from leoflow_compiler.loading.code.file_names import has_file_ending
from leoflow_compiler.loading.code.pieces import FedFile
from leoflow_compiler.loading.outcome import MAX_FILE_BYTES
from leoflow_compiler.loading.redaction.patterns import (
    IN_SETTINGS,
    IN_VALUE,
    find_known,
    find_secrets,
    masked,
)
from leoflow_shim.core.session import session
from leoflow_shim.symbolic.files import disk, within

# leoflow's own files and the project's pins, which must not move a fingerprint.
_NOT_INPUTS = re.compile(
    r"dag\.json|leoflow[\w-]*\.(ya?ml|json)|(requirements|constraints)[\w.-]*\.txt|.*\.lock"
)
# These are secret as a whole, and no pattern would find all of it.
_KEY_FILES = re.compile(
    r".*\.(pem|key|p8|p12|pfx|jks|keytab|ppk|gpg|asc|tfvars|tfstate)|id_(rsa|dsa|ecdsa|ed25519)"
    r"|\.?(netrc|pgpass|htpasswd|npmrc|pypirc|kubeconfig|credentials|creds)"
)
_MOST_PARSED = 200_000
_SCRIPTS = (".sql", ".hql", ".sh", ".py", ".j2", ".jinja", ".jinja2")


class FedFiles:
    """A relative name is tried in every folder that it may be meant for."""

    def __init__(self, paths: ProjectPaths, locator: Locator) -> None:
        self._paths, self._locator = paths, locator
        self._files: dict[str, FedFile | None] = {}
        self._excerpts: dict[tuple[str, str, str], FedFile] = {}
        self.is_folder = functools.cache(_is_folder)
        self.exists = functools.cache(_exists)
        self.names_in = functools.cache(_names_in)
        self.files_under = functools.cache(_files_under)
        self.plugin_macros_in = functools.cache(plugin_macros_in)
        self._revealed = revealed_secrets()
        self._folders = [os.path.dirname(session.file), paths.root]
        self._roots = sorted({folder.rstrip("/") for folder in (*disk.folders, *disk.moved)})

    @functools.cached_property
    def _absolute(self) -> re.Pattern[str]:
        roots = "|".join(map(re.escape, self._roots))
        return re.compile(rf"(?<![\w./-])(?:{roots})/[^\s'\";|&)]+")

    def public_text(self, text: str, sensitive: bool) -> str:
        text = self._paths.in_expression(text)
        if self._revealed:
            text = masked(text, find_known(text, self._revealed))
        if secrets := file_secrets(self._locator):
            text = secrets.without("password" if sensitive else "", {"$runtime": text})["$runtime"]
        return text

    def absolute_paths_in(self, text: str) -> list[str]:
        if not any(root in text for root in self._roots):
            return []
        found = self._absolute.findall(text)
        if self._absolute.match(text) and "\n" not in text:
            found.append(text)
        return [disk.in_checkout(os.path.normpath(path)) for path in found]

    def paths_for(self, name: str, folders: Iterable[str]) -> list[str]:
        paths = self.absolute_paths_in(name)
        if has_file_ending(name) and "://" not in name:
            # What follows a folder that isn't known may start with a slash.
            relative = name.rpartition(" ")[2].lstrip("/")
            paths += [os.path.normpath(os.path.join(one, relative)) for one in (*folders, *self._folders)]
        return paths

    def is_dbt_project(self, folder: str) -> bool:
        return DBT_PROJECT in self.names_in(folder)

    def dbt_folders(self) -> list[str]:
        return dbt_folders(self._paths.root, self.files_under(self._paths.root))

    def paths_ending(self, ending: str, folders: Iterable[str]) -> Iterator[str]:
        """Any of these may be meant, where the start of a name isn't known."""
        for folder in filter(self.is_folder, folders):
            if folder != self._paths.root or ending.endswith(".sql"):
                for name in disk.names_in(folder):
                    if name.endswith(ending) and not name.endswith(".py"):
                        yield os.path.join(folder, name)

    def file_at(self, path: str) -> FedFile | None:
        """None for what isn't a file of the project, and for one that is there for its secrets."""
        if path not in self._files:
            self._files[path] = None
            if _is_input(path):
                with contextlib.suppress(OSError), disk.fingerprinting():
                    self._files[path] = self._read(path)
        return self._files[path]

    def excerpt(self, path: str, part: str, text: str) -> FedFile:
        key = path, part, text
        if key not in self._excerpts:
            name = self._paths.relative(path) if os.path.isabs(path) else path
            self._excerpts[key] = self._masked(f"{name} ({part})", text, path.endswith(_SCRIPTS))
        return self._excerpts[key]

    def _masked(self, name: str, text: str, is_script: bool) -> FedFile:
        text = text.replace("\r\n", "\n")
        patterns = IN_VALUE if is_script else IN_SETTINGS
        text = masked(text, [*find_secrets(text, patterns), *find_known(text, self._revealed)])
        return FedFile(name, digest_of(_content_of(name, text)), text)

    def _read(self, path: str) -> FedFile:
        name = self._paths.relative(path)
        with archives.open_binary(path) as file:
            data = file.read(MAX_FILE_BYTES)
            if len(data) < MAX_FILE_BYTES:
                with contextlib.suppress(UnicodeDecodeError):
                    return self._masked(name, data.decode("utf-8-sig"), path.endswith(_SCRIPTS))
            digest = hashlib.sha256(data)
            while data := file.read(MAX_FILE_BYTES):
                digest.update(data)
        return FedFile(name, digest.hexdigest()[:32], None)


def _is_folder(path: str) -> bool:
    return _is_in_project(path) and os.path.isdir(path)


def _exists(path: str) -> bool:
    return _is_in_project(path) and archives.exists(path) and not disk.is_secret(path)


def _names_in(folder: str) -> frozenset[str]:
    return frozenset(disk.names_in(folder))


def _files_under(path: str) -> list[str]:
    return list(files_under(path)) if _is_folder(path) else [path]


def _content_of(path: str, text: str) -> str:
    """For YAML and JSON, without comments and layout. A template's comments may be rendered."""
    if path.endswith((".yaml", ".yml", ".json")) and "{%" not in text and len(text) < _MOST_PARSED:
        return data_in(text) or text
    return text


def _is_in_project(path: str) -> bool:
    is_valid = "\0" not in path and len(path) < 4096
    return is_valid and within(path, disk.folders) and not within(path, disk.installed)


def _is_input(path: str) -> bool:
    name = os.path.basename(path)
    if not _is_in_project(path) or _NOT_INPUTS.fullmatch(name) or path in disk.listings:
        return False
    if _KEY_FILES.fullmatch(name):
        return False
    if is_sensitive(os.path.splitext(name)[0]) and not name.endswith(_SCRIPTS):
        return False
    return archives.isfile(path) and not disk.is_secret(path)
