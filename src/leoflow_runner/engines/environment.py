"""Builds a Python environment for a DAG's tasks with uv, once for each set of requirements."""

from __future__ import annotations

import fcntl
import hashlib
import os
import subprocess
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

from leoflow_runner.core.errors import Refusal
from leoflow_runner.core.folders import cache_folder

AIRFLOW = "apache-airflow==3.3.*"


def python_with(dependencies: Iterable[str], notice: Callable[[str], None]) -> str:
    """The Python of an environment with Airflow and these dependencies, which is built if need be."""
    requirements = sorted({AIRFLOW, *dependencies})
    description = "\n".join([os.path.realpath(sys.executable), *requirements])
    key = hashlib.sha256(description.encode()).hexdigest()[:16]
    folder = Path(cache_folder(), "environments", key)
    python = folder / "bin" / "python"
    # Written last, so that a build that failed or was interrupted is done again.
    complete = folder / "requirements.txt"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with open(folder.with_suffix(".lock"), "a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (complete.exists() and python.exists()):
            notice(f"Building an environment with {', '.join(requirements)}. Later runs reuse it.")
            _uv("venv", "--quiet", "--clear", "--no-project", "--python", sys.executable, str(folder))
            # Without bytecode, Airflow takes several times as long to import.
            _uv("pip", "install", "--compile-bytecode", "--python", str(python), "--", *requirements)
            complete.write_text("".join(f"{line}\n" for line in requirements))
    return str(python)


def _uv(*arguments: str) -> None:
    from uv import find_uv_bin

    # A terminal gets uv's progress bars; a log gets its lines, without the list of every package.
    with subprocess.Popen(
        [find_uv_bin(), *arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=None if sys.stderr.isatty() else subprocess.PIPE,
        text=True,
    ) as process:
        for line in process.stderr or ():
            if not line.startswith(" + "):
                sys.stderr.write(line)
    if process.returncode:
        raise Refusal("uv couldn't build the tasks' environment; fix the dependencies, or give `--python`")
