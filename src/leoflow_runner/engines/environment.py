"""Builds a Python environment for a DAG's tasks with uv, once for each set of requirements."""

from __future__ import annotations

import fcntl
import hashlib
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from leoflow_artifact.model import Dag
from leoflow_runner.core.errors import Refusal
from leoflow_runner.core.folders import cache_folder
from leoflow_runner.core.settings import Packages

AIRFLOW = "apache-airflow==3.3.*"


def packages_for(dag: Dag, of_project: Packages | None, notice: Callable[[str], None]) -> Packages:
    """All of the project's, since a DAG may need more than it imports. A 2.0 artifact's pins win."""
    if of_project is None and dag.dependencies and not dag.migrated_from:
        notice(
            "This artifact is away from its project, so it has no pins: the newest releases of its packages "
            "come from the default index. Give `--project` to use the project's versions and indexes."
        )
    packages = of_project or Packages()
    pinned = set(map(name_in, dag.pinned_requirements))
    lines = [
        *dag.pinned_requirements,
        *(line for line in packages.requirements if name_in(line) not in pinned),
    ]
    named = set(map(name_in, lines))
    lines += [name for name in dag.dependencies if name not in named]
    constraints = [line for line in packages.constraints if name_in(line) not in pinned]
    return Packages(lines, constraints, packages.options)


def name_in(requirement: str) -> str:
    return re.sub(r"[-_.]+", "-", re.sub(r"[^\w.-].*", "", requirement)).lower()


def python_with(packages: Packages, notice: Callable[[str], None]) -> str:
    """The Python of an environment with Airflow and these packages, which is built if need be."""
    requirements = sorted({AIRFLOW, *packages.requirements})
    description = [os.path.realpath(sys.executable), requirements, packages.constraints, packages.options]
    key = hashlib.sha256(json.dumps(description).encode()).hexdigest()[:16]
    folder = Path(cache_folder(), "environments", key)
    python = folder / "bin" / "python"
    # Written last, so that a build that failed or was interrupted is done again.
    complete = folder / "requirements.txt"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with open(folder.with_suffix(".lock"), "a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (complete.exists() and python.exists()):
            # A URL may hold credentials.
            shown = [line.partition("@")[0].strip() for line in requirements]
            notice(f"Building an environment with {', '.join(shown)}. Later runs reuse it.")
            _uv("venv", "--quiet", "--clear", "--no-project", "--python", sys.executable, str(folder))
            _install([*packages.options, *requirements], packages.constraints, python)
            complete.write_text("".join(f"{line}\n" for line in shown))
    return str(python)


def _install(lines: Sequence[str], constraints: Sequence[str], python: Path) -> None:
    """From files, which keep credentials out of the process list, and in which uv fills in `${NAME}`."""
    with tempfile.TemporaryDirectory() as folder:
        wanted, limits = Path(folder, "requirements.txt"), Path(folder, "constraints.txt")
        limits.write_text("\n".join(constraints), encoding="utf-8")
        wanted.write_text("\n".join([f"-c {limits.name}", *lines]), encoding="utf-8")
        # Without bytecode, Airflow takes several times as long to import.
        _uv("pip", "install", "--compile-bytecode", "--python", str(python), "-r", str(wanted))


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
