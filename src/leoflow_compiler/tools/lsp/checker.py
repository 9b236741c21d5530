"""Decides what to check after each edit, and checks it on the one thread that has the Workspace."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TypeVar

from leoflow_compiler.check.rules.internal_error import RULE as INTERNAL_ERROR
from leoflow_compiler.core.cache.store import Cache
from leoflow_compiler.core.diagnostics import Diagnostic, Span, UsageError
from leoflow_compiler.pipeline.baseline import with_baselines
from leoflow_compiler.pipeline.profiles import merged
from leoflow_compiler.pipeline.results import Compilation
from leoflow_compiler.pipeline.workspace import Workspace
from leoflow_compiler.project.config.model import CONFIG_NAME, Options, mistake
from leoflow_compiler.project.discover.files import discover
from leoflow_compiler.project.discover.projects import Projects
from leoflow_compiler.tools.lsp.results import Results
from leoflow_compiler.tools.lsp.text import encoded, saved_source

_Value = TypeVar("_Value")
# Work that can wait starts after this long without an edit.
_QUIET_SECONDS = 0.5
# A check that keeps an edit waiting this long is stopped.
_PATIENCE_SECONDS = 2
_FILES_AT_AN_EDIT, _FILES_IN_A_PAUSE = 4, 48
# Workers grow with each edit, so they are replaced after this many.
_EDITS_PER_WORKER = 100


class _Interrupted(Exception):
    pass


class Checker:
    """An edit checks the open files that it affects. The rest of the project is checked in the pauses.

    One check runs at a time, and `publish` is called only when no edit is waiting. So an old result
    never replaces a newer one. All paths are real ones.
    """

    def __init__(self, options: Options, publish: Callable[[], None]) -> None:
        self.options = replace(options, with_outlines=True)
        self.results = Results()
        # The text of each open file.
        self.sources: dict[str, str] = {}
        # Those that differ from the disk. Only the thread changes it.
        self.unsaved: dict[str, bytes] = {}
        self._publish = publish
        self._workspace = Workspace()
        self._thread = ThreadPoolExecutor(1)
        self._wake = asyncio.Event()
        self._interrupted = False
        self._edited: set[str] = set()
        # The DAG files of each project that has had a file open, and the projects to search again.
        self._dag_files: dict[str, set[str]] = {}
        self._to_search: set[str] = set()
        self._to_check: set[str] = set()

    def edit(self, path: str, source: str | None) -> None:
        """None stands for a file that was closed."""
        if source is None:
            self.sources.pop(path, None)
        else:
            self.sources[path] = source
        self._edited.add(path)
        self._wake.set()

    def disk_changed(self) -> None:
        self._to_search.update(self._dag_files)
        self._edited.update(self.sources)
        self._wake.set()

    def is_current(self, path: str) -> bool:
        return path not in self._edited

    def close(self) -> None:
        self._interrupt()
        self._thread.shutdown(wait=False, cancel_futures=True)

    async def on_thread(self, work: Callable[[Workspace], _Value]) -> _Value:
        return await asyncio.wrap_future(self._thread.submit(work, self._workspace))

    async def run(self) -> None:
        await self.on_thread(Workspace.__enter__)
        edits = 0
        while True:
            pause = _QUIET_SECONDS if self._to_check or self._to_search else None
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._wake.wait(), pause)
            self._wake.clear()
            if self._edited:
                await self._check_edits()
                self._publish_if_current()
                edits += 1
                if edits % _EDITS_PER_WORKER == 0:
                    await self.on_thread(Workspace.renew_workers)
                continue
            while (self._to_search or self._to_check) and not self._edited:
                if self._to_search:
                    await self._search(self._to_search.pop())
                else:
                    await self._check(self._next(self._to_check, _FILES_IN_A_PAUSE), thorough=True)
                self._publish_if_current()

    def _publish_if_current(self) -> None:
        if not self._edited:
            self._publish()

    def _next(self, files: set[str], count: int) -> list[str]:
        return sorted(files, key=lambda file: (file not in self.sources, file))[:count]

    async def _check_edits(self) -> None:
        edits = {path: self.sources.get(path) for path in self._edited}
        self._edited.clear()
        await self.on_thread(lambda workspace: self._hand_over(edits))
        affected: set[str] = set()
        for path, source in edits.items():
            root = self._root_of(path)
            is_config = os.path.basename(path) == CONFIG_NAME
            if is_config:
                affected.update(self._dag_files.get(root, ()))
            if is_config or root not in self._dag_files:
                await self._search(root)
            if source is not None and _is_new_dag_file(path, source, root):
                self._dag_files[root].add(path)
            if path in self._dag_files[root]:
                affected.add(path)
            affected.update(self.results.users_of(path))
            if not is_config:
                self.results.outdate(path)
            self.results.unsent.add(path)
        await self._check(self._next(affected, max(_FILES_AT_AN_EDIT, len(affected & self.sources.keys()))))
        self._to_check.update(affected)

    def _hand_over(self, edits: dict[str, str | None]) -> None:
        for path, source in edits.items():
            if source is None or source == saved_source(path):
                self.unsaved.pop(path, None)
                self._workspace.drop_unsaved(path)
            else:
                self.unsaved[path] = encoded(path, source)
                self._workspace.set_unsaved(path, self.unsaved[path])

    def _root_of(self, path: str) -> str:
        folder = os.path.dirname(path)
        return Projects(self.options, Cache(enabled=False)).root_of(folder, folder)

    async def _search(self, root: str) -> None:
        files = self._dag_files.setdefault(root, set())
        found = set(files)
        try:
            if _is_project(root):
                discovery = await self.on_thread(lambda one: discover([root], one.projects(self.options)))
                found = set(discovery.files)
            self.results.forget(root)
        except Exception as error:
            self.results.report(root, _findings_of(error, os.path.join(root, CONFIG_NAME)))
        for path, source in self.sources.items():
            if self._root_of(path) == root and _is_new_dag_file(path, source, root):
                found.add(path)
        for file in files - found:
            self.results.forget(file)
            self._to_check.discard(file)
        self._dag_files[root] = found
        self._to_check.update(found)

    async def _check(self, files: list[str], thorough: bool = False) -> None:
        self._to_check.difference_update(files)
        # One project's invalid settings must not count against another's files.
        by_root: dict[str, list[str]] = {}
        for file in files:
            if os.path.lexists(file) or ".zip/" in file:
                by_root.setdefault(self._root_of(file), []).append(file)
            else:
                self.results.forget(file)
        for group in by_root.values():
            try:
                self.results.record(await self._compile(group, thorough))
            except _Interrupted:
                self._to_check.update(group)
            except Exception as error:
                for file in group:
                    self.results.report(file, _findings_of(error, file))

    async def _compile(self, files: list[str], thorough: bool) -> Compilation:
        def stop_if_interrupted(*progress: int) -> None:
            if self._interrupted:
                raise _Interrupted

        def compile_files(workspace: Workspace) -> Compilation:
            each = workspace.compile_profiles(files, self.options, stop_if_interrupted, thorough=thorough)
            stop_if_interrupted()
            return with_baselines(merged(each))

        self._interrupted = False
        job = asyncio.ensure_future(self.on_thread(compile_files))
        while not job.done():
            await asyncio.wait([job], timeout=_PATIENCE_SECONDS)
            if self._edited and not job.done():
                self._interrupt()
        return job.result()

    def _interrupt(self) -> None:
        self._interrupted = True
        self._workspace.interrupt()


def _is_project(root: str) -> bool:
    """Any other folder may be a home folder, and isn't searched."""
    return any(os.path.lexists(os.path.join(root, marker)) for marker in (CONFIG_NAME, ".git"))


def _is_new_dag_file(path: str, source: str, root: str) -> bool:
    """One that a search of the disk can't find."""
    if not path.endswith(".py") or not _mentions_dags(source):
        return False
    return not _is_project(root) or not _mentions_dags(saved_source(path))


def _mentions_dags(source: str) -> bool:
    lower = source.lower()
    return "airflow" in lower and ("dag" in lower or "asset" in lower)


def _findings_of(error: Exception, file: str) -> tuple[Diagnostic, ...]:
    if isinstance(error, UsageError):
        return error.diagnostics or (
            mistake(Span(file), str(error), "nothing is checked until this is fixed"),
        )
    logging.getLogger("leoflow").error("a check failed", exc_info=error)
    help = "please report it, with the traceback in the server's log"
    return (INTERNAL_ERROR.at(Span(file), f"leoflow failed with {type(error).__name__}", help),)
