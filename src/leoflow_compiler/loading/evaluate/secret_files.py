"""The files that may hold secrets. As with a file of pins, the shape may use them and an argument may not."""

from __future__ import annotations

import os
import re
from functools import cache

from leoflow_compiler.core.paths import RealPaths
from leoflow_compiler.loading.outcome import Job
from leoflow_shim.symbolic.files import disk, within

ENV_FILE = re.compile(r".*\.env|\.env[._-].*|\.envrc|\.flaskenv")


class SecretFiles:
    """For one load, during which no link changes."""

    def __init__(self, job: Job) -> None:
        # A folder that git ignores, and that holds the DAG file too, is just where this project lies.
        self._paths = [path for path in job.secret_paths if not within(job.file, [path])]
        self._real_paths = RealPaths()
        self.holds = cache(self._holds)

    def _holds(self, path: str) -> bool:
        # A link may lead out of the project, where the guards refuse to look.
        with disk.unguarded():
            real = self._real_paths.of(path)
        for name in {path, real}:
            if ENV_FILE.fullmatch(os.path.basename(name)) or within(name, self._paths):
                return True
        return False
