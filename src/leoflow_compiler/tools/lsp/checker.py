"""Decides what to check after each edit, and when."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import os
import time
from collections.abc import Callable, Iterator
from dataclasses import replace

from leoflow_compiler.check.rules.internal_error import RULE as INTERNAL_ERROR
from leoflow_compiler.core.cache.store import Cache
from leoflow_compiler.core.diagnostics import Diagnostic, Span, UsageError
from leoflow_compiler.project.config.model import CONFIG_NAME, Options, mistake
from leoflow_compiler.project.discover.files import discover
from leoflow_compiler.project.discover.projects import Projects
from leoflow_compiler.tools.lsp.lane import COMPILES_PER_WORKER, Interrupted, Lane
from leoflow_compiler.tools.lsp.results import Results
from leoflow_compiler.tools.lsp.text import encoded, saved_source

# Work that can wait starts after this long without an edit.
_QUIET_SECONDS = 0.5
# An edit may miss a change on disk that the editor didn't report, for this long. A pause never does.
_LOOK_SECONDS = 10
_FILES_AT_AN_EDIT, _FILES_IN_A_PAUSE = 4, 48
# Each batch is compared with all other files, so a larger project gets larger batches.
_BATCHES_IN_A_PROJECT = 4


class Checker:
    """An edit checks the open files that it affects. The rest of the project is checked in the pauses.

    Each of the two has a lane of its own, so an edit never waits for the project. A result that an edit
    has overtaken is dropped, so an old one never replaces a newer one. Open files go by their real paths.
    """

    def __init__(self, options: Options, publish: Callable[[], None]) -> None:
        self.options = replace(options, with_outlines=True)
        self.results = Results()
        # The text of each open file.
        self.sources: dict[str, str] = {}
        # Those that differ from the disk.
        self.unsaved: dict[str, bytes] = {}
        self.background = Lane(self.options, self.unsaved)
        self._foreground = Lane(self.options, self.unsaved, _LOOK_SECONDS)
        self._publish = publish
        self._has_edits = asyncio.Event()
        # Set once the latest edits are checked, until the work that they left for a pause is done.
        self._may_go_on = asyncio.Event()
        self._edited: set[str] = set()
        self._revision = 0
        self._edited_at = 0.0
        self._checked_last: list[str] = []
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
        self._note_text(path)
        self._note_change()

    def disk_changed(self) -> None:
        self._foreground.look_again()
        self._to_search.update(self._dag_files)
        for path in self.sources:
            self._note_text(path)
        self._note_change()

    def close(self) -> None:
        self._foreground.close()
        self.background.close()

    async def run(self) -> None:
        await self._foreground.renew_workers()
        await asyncio.gather(self._follow_edits(), self._use_pauses())

    def _note_text(self, path: str) -> None:
        source = self.sources.get(path)
        if source is None or source == saved_source(path):
            self.unsaved.pop(path, None)
        else:
            self.unsaved[path] = encoded(path, source)
        self._edited.add(path)
        self.results.outdate(path)

    def _note_change(self) -> None:
        self._revision += 1
        self._edited_at = time.monotonic()
        self._may_go_on.clear()
        self._has_edits.set()

    async def _follow_edits(self) -> None:
        while True:
            await self._renew_in_a_pause()
            await self._has_edits.wait()
            self._has_edits.clear()
            with _logging_failure():
                await self._check_edits()
                if not self._has_edits.is_set():
                    self._may_go_on.set()
                    self._publish()

    async def _renew_in_a_pause(self) -> None:
        """A new worker is slow at first, so it is started and tried out while nobody waits."""
        if self._foreground.compiles < COMPILES_PER_WORKER // 2:
            return
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._has_edits.wait(), _QUIET_SECONDS)
            return
        await self._foreground.renew_workers()
        # What is wrong with these files has been reported.
        with contextlib.suppress(Exception):
            await self._foreground.compile(
                self._checked_last[:1], self._has_edits.is_set, across_dags=False, thorough=False
            )

    async def _use_pauses(self) -> None:
        while True:
            await self._may_go_on.wait()
            if (left := self._edited_at + _QUIET_SECONDS - time.monotonic()) > 0:
                await asyncio.sleep(left)
                continue
            revision = self._revision
            with _logging_failure():
                if self._to_search:
                    await self._search(self._to_search.pop(), self.background)
                elif self._to_check:
                    await self._check(self._next_in_a_pause(), self.background)
                else:
                    self._may_go_on.clear()
                if revision == self._revision:
                    self._publish()

    def _next_in_a_pause(self) -> list[str]:
        """Open files go first and by themselves, so that they don't wait for the others."""
        if opened := self._to_check & self.sources.keys():
            return sorted(opened)
        known = sum(map(len, self._dag_files.values()))
        return self._next(self._to_check, max(_FILES_IN_A_PAUSE, known // _BATCHES_IN_A_PROJECT))

    def _next(self, files: set[str], count: int) -> list[str]:
        return sorted(files, key=lambda file: (file not in self.sources, file))[:count]

    async def _check_edits(self) -> None:
        revision = self._revision
        edited, self._edited = self._edited, set()
        affected: set[str] = set()
        for path in edited:
            affected.update(await self._affected_by(path))
        self._checked_last = self._next(affected, max(_FILES_AT_AN_EDIT, len(affected & self.sources.keys())))
        await self._check(self._checked_last, self._foreground)
        self._to_check.update(affected)
        if revision != self._revision:
            self._edited.update(edited)

    async def _affected_by(self, path: str) -> set[str]:
        root = self.root_of(path)
        is_config = os.path.basename(path) == CONFIG_NAME
        if root not in self._dag_files or (is_config and not self._dag_files[root]):
            await self._search(root, self._foreground)
        elif is_config:
            self._to_search.add(root)
        dag_files = self._dag_files.get(root, set())
        if path not in dag_files and _is_new_dag_file(path, self.sources.get(path, ""), root):
            dag_files.add(path)
        affected = set(self.results.users_of(path))
        if is_config:
            affected.update(dag_files)
        elif path in dag_files:
            affected.add(path)
        # What a search found wrong is held under the project's folder.
        roots = affected & self._dag_files.keys()
        self._to_search.update(roots)
        return affected - roots

    def root_of(self, path: str) -> str:
        folder = os.path.dirname(path)
        return Projects(self.options, Cache(enabled=False)).root_of(folder, folder)

    async def _search(self, root: str, lane: Lane) -> None:
        revision = self._revision
        files = self._dag_files.get(root, set())
        found = set(files)
        mistakes: tuple[Diagnostic, ...] = ()
        try:
            if _is_project(root):
                discovery = await lane.run(lambda one: discover([root], one.projects(self.options)))
                found = set(discovery.files)
        except Exception as error:
            mistakes = _findings_of(error, os.path.join(root, CONFIG_NAME))
        if revision == self._revision:
            self.results.report(root, mistakes)
        else:
            self._to_search.add(root)
        for path, source in self.sources.items():
            if self.root_of(path) == root and _is_new_dag_file(path, source, root):
                found.add(path)
        for file in files - found:
            self.results.forget(file)
            self._to_check.discard(file)
        self._dag_files[root] = found
        self._to_check.update(found)

    async def _check(self, files: list[str], lane: Lane) -> None:
        revision = self._revision

        def is_overtaken() -> bool:
            return revision != self._revision

        self._to_check.difference_update(files)
        for group in self._by_project(files):
            thorough = lane is self.background
            # To compare a DAG with all the others takes longer the more there are, so it waits for a pause.
            across_dags = thorough or all(map(self.results.stands_alone, group))
            try:
                compilation = await lane.compile(
                    group, is_overtaken, across_dags=across_dags, thorough=thorough
                )
            except Exception as error:
                if not (isinstance(error, Interrupted) or is_overtaken()):
                    for file in group:
                        self.results.report(file, _findings_of(error, file))
            else:
                if not is_overtaken():
                    self.results.record(compilation)
            if is_overtaken():
                self._to_check.update(files)
                return

    def _by_project(self, files: list[str]) -> list[list[str]]:
        """One project's invalid settings must not count against another's files."""
        by_root: dict[str, list[str]] = {}
        for file in files:
            if os.path.lexists(file) or ".zip/" in file:
                by_root.setdefault(self.root_of(file), []).append(file)
            else:
                self.results.forget(file)
        return list(by_root.values())


@contextlib.contextmanager
def _logging_failure() -> Iterator[None]:
    """The next edit must still be checked."""
    try:
        yield
    except Exception:
        logging.getLogger("leoflow").exception("a check failed")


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
