"""The files that may hold secrets. As with a file of pins, the shape may use them and an argument may not."""

from __future__ import annotations

import os
import re

from leoflow_compiler.loading.outcome import Job
from leoflow_shim.symbolic.files import disk, within

ENV_FILE = re.compile(r".*\.env|\.env[._-].*|\.envrc|\.flaskenv")


def is_secret_file(path: str, job: Job) -> bool:
    # A folder that git ignores, and that holds the DAG file too, is just where this project lies.
    secret_paths = [other for other in job.secret_paths if not within(job.file, [other])]
    # A link may lead out of the project, where the guards refuse to look.
    with disk.unguarded():
        real = os.path.realpath(path)
    for name in (path, real):
        if ENV_FILE.fullmatch(os.path.basename(name)) or within(name, secret_paths):
            return True
    return False
