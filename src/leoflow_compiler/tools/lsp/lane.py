"""A Workspace on a thread of its own."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from leoflow_compiler.pipeline.baseline import with_baselines
from leoflow_compiler.pipeline.profiles import merged
from leoflow_compiler.pipeline.results import Compilation
from leoflow_compiler.pipeline.workspace import Workspace
from leoflow_compiler.project.config.model import Options

_Value = TypeVar("_Value")
# A compile that an edit has overtaken is stopped within this time. To replace its worker takes a while.
_PATIENCE_SECONDS = 1
# A worker keeps something of each version of a file that it has seen.
COMPILES_PER_WORKER = 100


class Interrupted(Exception):
    pass


class Lane:
    """Does one job at a time. Each sees the unsaved text as it was when the job was given.

    To read a project's package files can take longer than to compile a file, so for `look_seconds` its
    workers keep what they read.
    """

    def __init__(self, options: Options, unsaved: Mapping[str, bytes], look_seconds: float = 0) -> None:
        # Since the workers were last replaced.
        self.compiles = 0
        self._options = options
        self._unsaved = unsaved
        self._handed_over: list[str] = []
        self._workspace = Workspace()
        self._thread = ThreadPoolExecutor(1)
        self._interrupted = False
        self._look_seconds = look_seconds
        self._look_ends = 0.0

    def look_again(self) -> None:
        self._look_ends = 0.0

    async def run(self, work: Callable[[Workspace], _Value]) -> _Value:
        return await asyncio.wrap_future(self._thread.submit(self._run, work, dict(self._unsaved)))

    async def renew_workers(self) -> None:
        self.compiles = 0
        await self.run(Workspace.renew_workers)

    async def compile(
        self, files: list[str], is_overtaken: Callable[[], bool], *, across_dags: bool, thorough: bool
    ) -> Compilation:
        """Under each profile, and with the baselines. Raises Interrupted if it was stopped."""

        def compile_files(workspace: Workspace) -> Compilation:
            workspace.may_reuse_look = may_reuse_look
            each = workspace.compile_profiles(
                files, self._options, self._stop_if_interrupted, across_dags=across_dags, thorough=thorough
            )
            self._stop_if_interrupted()
            return with_baselines(merged(each))

        if self.compiles >= COMPILES_PER_WORKER:
            await self.renew_workers()
        self.compiles += 1
        self._interrupted = False
        may_reuse_look = time.monotonic() < self._look_ends
        if not may_reuse_look:
            self._look_ends = time.monotonic() + self._look_seconds
        job = asyncio.ensure_future(self.run(compile_files))
        while not job.done():
            await asyncio.wait([job], timeout=_PATIENCE_SECONDS)
            if is_overtaken() and not job.done():
                self._interrupt()
        return job.result()

    def close(self) -> None:
        self._interrupt()
        self._thread.shutdown(wait=False, cancel_futures=True)

    def _run(self, work: Callable[[Workspace], _Value], unsaved: dict[str, bytes]) -> _Value:
        for path in self._handed_over:
            self._workspace.drop_unsaved(path)
        for path, source in unsaved.items():
            self._workspace.set_unsaved(path, source)
        self._handed_over = list(unsaved)
        return work(self._workspace)

    def _interrupt(self) -> None:
        self._interrupted = True
        self._workspace.interrupt()

    def _stop_if_interrupted(self, *progress: int) -> None:
        if self._interrupted:
            raise Interrupted
