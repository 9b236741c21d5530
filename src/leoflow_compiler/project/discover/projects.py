"""The project that a folder belongs to."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace

from leoflow_compiler.core.cache.checkout import Checkout
from leoflow_compiler.core.cache.store import Cache
from leoflow_compiler.core.diagnostics import UsageError
from leoflow_compiler.core.paths import RealPaths, folders_up_from
from leoflow_compiler.project.config.bounds import Bounds
from leoflow_compiler.project.config.model import (
    ALLOW_VARIABLE,
    CONFIG_NAME,
    SANDBOX_MODES,
    SANDBOX_VARIABLE,
    Config,
    ConfigCheck,
    Options,
    synced_folder,
)
from leoflow_compiler.project.discover.walk import Walk


class Projects:
    """Reads each leoflow.yaml once, and lays the command line's options over it."""

    def __init__(
        self,
        options: Options,
        cache: Cache,
        checks: Sequence[ConfigCheck] = (),
        unsaved: Mapping[str, bytes] | None = None,
    ) -> None:
        self._unsaved = unsaved or {}
        self._options = options
        self._cache = cache
        self._checks = checks
        self._by_root: dict[str, Config] = {}
        self._real_path = RealPaths().of
        self._marked: dict[tuple[str, str], bool] = {}
        # Those of the folders that were given, which needn't be made again.
        self.walks: dict[str, Walk] = {}

    def root_of(self, folder: str, given: str) -> str:
        """`given` is the folder on the command line that led here, or the named file's own."""
        if self._options.config:
            return os.path.realpath(os.path.dirname(self._options.config))
        # A folder that is linked into a project belongs to it, unless it has a project of its own.
        starts = self._real_path(folder), os.path.abspath(folder)
        for marker in (CONFIG_NAME, ".git"):
            for start in starts:
                if holder := self._nearest_with(marker, start):
                    return self._real_path(holder)
        return self._real_path(given)

    def _nearest_with(self, marker: str, start: str) -> str | None:
        for folder in folders_up_from(start):
            if (marker, folder) not in self._marked:
                self._marked[marker, folder] = os.path.lexists(os.path.join(folder, marker))
            if self._marked[marker, folder]:
                return folder
        return None

    def config_of(self, folder: str, given: str) -> Config:
        root = self.root_of(folder, given)
        if root not in self._by_root:
            config = _with_sandbox(self._load(root), self._options)
            self._by_root[root] = _with_python(_with_options(config, self._options))
        return self._by_root[root]

    def _load(self, root: str) -> Config:
        file = os.path.join(root, os.path.basename(self._options.config or CONFIG_NAME))
        if not self._options.config and not os.path.lexists(file):
            return Config(root)
        if not self._options.config:
            Bounds(_with_sandbox(Config(root), self._options)).require(file)
        unsaved = self._unsaved.get(os.path.realpath(file))
        key, checkout = json.dumps([file, self._options.resolved_config]), Checkout.holding(root)
        # Reading it is quick, but importing what reads it is not.
        if unsaved is None and (held := self._cache.get(key, checkout)):
            return Config(**held)
        from leoflow_compiler.project.config.load import load_config, referenced_paths

        if unsaved is not None:
            return load_config(file, self._options.resolved_config, self._checks, unsaved.decode("utf-8-sig"))
        config = load_config(file, self._options.resolved_config, self._checks)
        inputs = [("read", file), *(("stat", path) for path in referenced_paths(config))]
        # `ignore` may name the rules there.
        inputs += [("list", os.path.join(root, folder)) for folder in config.rules]
        self._cache.put(key, checkout, vars(config), inputs)
        return config


def _with_sandbox(config: Config, options: Options) -> Config:
    mode = options.sandbox or os.environ.get(SANDBOX_VARIABLE) or "auto"
    if mode not in SANDBOX_MODES:
        raise UsageError(f"{SANDBOX_VARIABLE} is `{mode}`; set it to one of {', '.join(SANDBOX_MODES)}")
    paths = [
        *options.allow_paths,
        *options.import_roots,
        *os.environ.get(ALLOW_VARIABLE, "").split(os.pathsep),
    ]
    return replace(config, sandbox=mode, allowed_paths=[os.path.realpath(path) for path in paths if path])


def _with_options(config: Config, options: Options) -> Config:
    if config.profiles:
        from leoflow_compiler.project.config.profiles import with_profile

        config = with_profile(config, options.profile)
    pins = dict(config.compile)
    for kind, name, text in options.pins:
        pins[kind] = {**pins.get(kind, {}), name: text}
    return replace(
        config,
        features=[*config.features, *options.features],
        ignore=[*config.ignore, *options.ignore],
        import_roots=[*config.import_roots, *map(os.path.abspath, options.import_roots)],
        target=options.target or config.target,
        search_path=_search_path() if config.real_imports else (),
        synced=synced_folder(),
        image=options.image,
        dag_version=options.dag_version,
        compile=pins,
        only_main_dag=options.only_main_dag,
        with_recipes=options.with_recipes,
        with_outlines=options.with_outlines,
    )


def _with_python(config: Config) -> Config:
    # Most machines have no other Python synced, and are spared the imports.
    if not os.path.isdir(os.path.join(config.synced, "pythons")):
        return config
    from leoflow_compiler.project.dependencies.synced import worker_python

    return replace(config, worker_python=worker_python(config)[1])


def _search_path() -> list[str]:
    from leoflow_compiler.project.config.search_path import search_path

    return search_path()
