"""The way in to compiling. It prints no result, and writes only to the cache."""

from __future__ import annotations

import contextlib
import json
import os
import signal
from collections.abc import Callable, Container, Generator, Iterable, Mapping
from dataclasses import replace
from functools import cache
from typing import Any, Self

from leoflow_artifact import archives
from leoflow_compiler.check.ignore import mistakes_in_ignore, refusal_to_ignore
from leoflow_compiler.check.registry import built_in_rules, mistakes_in_rules, rules_of
from leoflow_compiler.check.rule import Rule, Snippet
from leoflow_compiler.check.rules.worker_died import RULE as WORKER_DIED
from leoflow_compiler.core.cache.checkout import Checkout
from leoflow_compiler.core.cache.states import digest
from leoflow_compiler.core.cache.store import Cache
from leoflow_compiler.core.diagnostics import Span, UsageError
from leoflow_compiler.pipeline.across_dags import findings_across_dags
from leoflow_compiler.pipeline.pool import Died, Pool, command_under
from leoflow_compiler.pipeline.profiles import profiles_to_cover
from leoflow_compiler.pipeline.results import Compilation, FileResult, diagnostic_from_json
from leoflow_compiler.project.config.model import Config, Options
from leoflow_compiler.project.discover.files import Discovery, discover
from leoflow_compiler.project.discover.projects import Projects

# These may be the fault of a busy machine, and not recur.
_OF_THE_MOMENT = ("limit-exceeded", "worker-died", "internal-error", "rule-failed")

Paths = Iterable[str | os.PathLike[str]]
# Is given how many files are done, and of how many.
Progress = Callable[[int, int], None]


class Workspace:
    """Owns the workers, the cache and unsaved text, and serves one thread for any number of compiles.

    Each call of `compile` or `projects` sees the disk as it is then. Entering starts the first worker, and
    leaving ends them all; `projects` alone needs neither.
    """

    def __init__(self) -> None:
        # By the Python of their workers; None is leoflow's own.
        self._pools: dict[str | None, Pool] = {None: Pool()}
        # By real path.
        self._unsaved: dict[str, bytes] = {}
        self._cache = Cache(enabled=False)
        self._copied_under = ""
        # A worker forgets what it has read of a project when this changes.
        self._revision = 0
        # For an editor: while the settings stay the same, workers keep what they have read of a project, such
        # as its package files. What rests on that earlier look isn't cached.
        self.may_reuse_look = False
        self._reuses_look = False
        # The revision of the last compile, and its projects' settings.
        self._last_look: tuple[int, dict[str, Config]] = (0, {})

    def __enter__(self) -> Self:
        self._pools[None].__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        for pool in self._pools.values():
            pool.__exit__()

    def set_unsaved(self, path: str | os.PathLike[str], source: bytes) -> None:
        """Compile this in place of what a module, a template or leoflow.yaml holds on disk."""
        self._unsaved[os.path.realpath(path)] = source

    def drop_unsaved(self, path: str | os.PathLike[str]) -> None:
        self._unsaved.pop(os.path.realpath(path), None)

    def renew_workers(self) -> None:
        """Frees what they hold of each version of a file that they have seen."""
        self.__exit__()
        self.__enter__()

    def interrupt(self) -> None:
        """For another thread: kills the workers, so that a file that is being loaded gets `worker-died`."""
        for pool in list(self._pools.values()):
            pool.interrupt()

    def projects(self, options: Options) -> Projects:
        """Takes a new look at the disk."""
        self._revision += 1
        self._cache = Cache(enabled=not options.no_cache)
        self._copied_under = options.copied_under
        return Projects(options, self._cache, [mistakes_in_rules, mistakes_in_ignore], self._unsaved)

    def compile(
        self,
        paths: Paths,
        options: Options | None = None,
        on_progress: Progress | None = None,
        *,
        across_dags: bool = True,
        thorough: bool = False,
    ) -> Compilation:
        """Raises UsageError for a mistake in the paths, options or configuration; any other is a diagnostic.

        Without `across_dags`, each file is judged by itself. With `thorough`, rules across DAGs load files
        that weren't given on slighter grounds. A project that lacks `options.profile` gets `compile:` alone.
        """
        options = options or Options()
        projects = self.projects(options)
        found = discover([os.fspath(path) for path in paths], projects)
        _check_ignored(options, found)
        return self._compile(found, projects, on_progress, across_dags, thorough)

    def compile_profiles(
        self,
        paths: Paths,
        options: Options | None = None,
        on_progress: Progress | None = None,
        *,
        across_dags: bool = True,
        thorough: bool = False,
        only: Container[str] | None = None,
    ) -> list[Compilation]:
        """As `compile`, for each profile or the one that the options name. There is at least one result.

        Projects without profiles are compiled once, and come first. With `only`, other files are left out.
        """
        options = options or Options()
        names = [os.fspath(path) for path in paths]
        projects = self.projects(options)
        found = discover(names, projects)
        _check_ignored(options, found)
        profiles = profiles_to_cover(found, options.profile)
        compilations = []
        for profile in profiles:
            if profiles != [None]:
                # A profile's settings may change which files Airflow finds.
                projects = self.projects(replace(options, profile=profile))
                found = discover(names, projects)
            _narrow(found, profile, only)
            compilation = self._compile(found, projects, on_progress, across_dags, thorough)
            compilations.append(replace(compilation, profiles=(profile,) if profile else ()))
        return compilations

    def _compile(
        self,
        found: Discovery,
        projects: Projects,
        on_progress: Progress | None,
        across_dags: bool,
        thorough: bool,
    ) -> Compilation:
        self._choose_look(found)
        results = self._results(found.files, on_progress)
        if across_dags:
            configs = _with_texts(found.files, self._unsaved)
            findings = findings_across_dags(results, configs, projects, self._results, thorough)
            for file, more in findings.items():
                results[file] = results[file].adding(more)
        for file in found.not_python:
            results[file] = FileResult(file)
        in_order = tuple(results[file] for file in sorted(results))
        return Compilation(in_order, found.files, tuple(found.unreadable_folders))

    def _choose_look(self, found: Discovery) -> None:
        settings = {config.root: config for config in found.files.values()}
        last_revision, last_settings = self._last_look
        self._reuses_look = self.may_reuse_look and settings == last_settings
        if self._reuses_look:
            self._revision = last_revision
        self._last_look = self._revision, settings

    def compile_drafts(
        self, configs: Mapping[str, Config], drafts: Mapping[str, Mapping[str, bytes]]
    ) -> dict[str, FileResult]:
        """Each file by itself and uncached, with the settings that the last call of `projects` gave.

        `drafts` holds, for each file, the texts to try in place of its modules, by their real paths.
        """
        drafted: dict[str, Config] = {}
        for file, config in configs.items():
            drafted.update(_with_texts({file: config}, {**self._unsaved, **drafts[file]}))
        return {result.file: result for result, _ in self._from_workers(drafted)}

    def team_rules(self, config: Config, only: str | None = None) -> list[Rule]:
        """The project's own rules, without their checks. Raises UsageError if one can't be loaded."""
        if not config.rules:
            return []
        request = {"config": vars(config), "revision": self._revision, "only": only}
        [(_, reply)] = self._pool_for(config.worker_python).map([request])
        if isinstance(reply, Died):
            raise UsageError("the process that was loading the project's rules ended")
        _raise_refusal(reply)
        rules = []
        for held in reply["rules"]:
            valid = [Snippet(**one) for one in held["valid"]]
            invalid = [Snippet(**one) for one in held["invalid"]]
            rules.append(
                Rule(held["id"], held["severity"], held["explanation"], valid, invalid, ignorable=True)
            )
        return rules

    def _pool_for(self, python: str | None) -> Pool:
        if python and python not in self._pools:
            self._pools[python] = Pool(command_under(python))
        return self._pools[python]

    def _results(
        self, configs: Mapping[str, Config], on_progress: Progress | None = None
    ) -> dict[str, FileResult]:
        keys = _cache_keys(configs, self._copied_under)
        results = {}
        missing = {}
        for file, config in configs.items():
            held = self._cache.get(*keys[file])
            if held and not self._rests_on_unsaved(result := FileResult.from_json(held)):
                results[file] = result
                _say_if_unconfined(result.unconfined)
            else:
                missing[file] = config
        with contextlib.closing(self._from_workers(_with_texts(missing, self._unsaved))) as answers:
            for result, reply in answers:
                results[result.file] = result
                if _is_lasting(result) and not (self._reuses_look or self._rests_on_unsaved(result)):
                    self._cache.put(*keys[result.file], reply, result.inputs, tied=result.knows_its_place)
                if on_progress:
                    on_progress(len(results), len(configs))
        return results

    def _from_workers(self, configs: Mapping[str, Config]) -> Generator[tuple[FileResult, Any]]:
        for python in dict.fromkeys(config.worker_python for config in configs.values()):
            own = {file: config for file, config in configs.items() if config.worker_python == python}
            yield from self._from_pool(self._pool_for(python), own)

    def _from_pool(self, pool: Pool, configs: Mapping[str, Config]) -> Generator[tuple[FileResult, Any]]:
        files = list(configs)
        requests = [
            {"file": file, "config": vars(configs[file]), "revision": self._revision} for file in files
        ]
        with contextlib.closing(pool.map(requests)) as replies:
            for index, reply in replies:
                result = result_from(files[index], reply)
                _say_if_unconfined(result.unconfined)
                yield result, reply

    def _rests_on_unsaved(self, result: FileResult) -> bool:
        if not self._unsaved:
            return False
        read = [path for access, path in result.inputs if access in ("read", "excerpt")]
        return any(os.path.realpath(path) in self._unsaved for path in (*result.modules, *read))


@cache
def _say_if_unconfined(reason: str | None) -> None:
    """Once in a process. Unless the caller has set up logging, it goes to standard error."""
    if reason:
        import logging

        logging.getLogger("leoflow").warning("warning: compiling without the sandbox, since %s", reason)


def _check_ignored(options: Options, found: Discovery) -> None:
    """`--ignore` may name a rule that only one of the projects has."""
    if not options.ignore:
        return
    configs = {config.root: config for config in (*found.given, *found.files.values())}
    rule_sets = [rules_of(config) for config in configs.values()] or [built_in_rules()]
    for rule_id in options.ignore:
        reasons = [refusal_to_ignore(rule_id, rules) for rules in rule_sets]
        if reasons[0] and all(reasons):
            raise UsageError("--ignore: " + "; ".join(reasons[0]))


def _narrow(found: Discovery, profile: str | None, only: Container[str] | None) -> None:
    found.files = {file: config for file, config in found.files.items() if config.belongs_to(profile)}
    if only is not None:
        found.files = {file: config for file, config in found.files.items() if archives.on_disk(file) in only}
        found.not_python.clear()


def _with_texts(configs: Mapping[str, Config], texts: Mapping[str, bytes]) -> Mapping[str, Config]:
    if not texts:
        return configs
    overlay = {path: text.decode("latin-1") for path, text in texts.items()}
    return {file: replace(config, overlay=overlay) for file, config in configs.items()}


def _cache_keys(configs: Mapping[str, Config], copied_under: str) -> dict[str, tuple[str, Checkout]]:
    """Unsaved text is no part of a key, so that it costs only the files that load it their results."""
    shared: dict[int, tuple[str, Checkout]] = {}
    keys = {}
    for file, config in configs.items():
        if id(config) not in shared:
            checkout = Checkout.holding(config.root, copied_under)
            settings = checkout.portable(json.dumps({**vars(config), "overlay": {}}))
            # Such as a pin that names a folder above the checkout.
            if checkout.is_spelt_in(os.fsencode(settings)):
                settings += checkout.stands_for
            shared[id(config)] = digest(os.fsencode(settings)), checkout
        settings, checkout = shared[id(config)]
        keys[file] = json.dumps([settings, file]), checkout
    return keys


def _is_lasting(result: FileResult) -> bool:
    # A process that ended early couldn't report what it had read.
    if not result.modules or not result.cacheable:
        return False
    return not any(found.rule in _OF_THE_MOMENT for found in result.diagnostics)


def result_from(file: str, reply: Any | Died) -> FileResult:
    if isinstance(reply, Died):
        how = signal.strsignal(-reply.status) if reply.status < 0 else f"exit status {reply.status}"
        message = f"the process that was compiling this file ended ({how})"
        help = "see whether the machine ran out of memory, and what the file's top level does"
        return FileResult(file, (WORKER_DIED.at(Span(file), message, help),))
    _raise_refusal(reply)
    return FileResult.from_json(reply)


def _raise_refusal(reply: Any) -> None:
    if "refusal" in reply:
        raise UsageError(reply["refusal"], tuple(map(diagnostic_from_json, reply["diagnostics"])))
