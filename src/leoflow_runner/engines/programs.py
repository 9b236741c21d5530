"""Stand-ins for the programs of the tasks' environment, for native tasks while there may be none yet.

A script that a task starts can't be read beforehand. So the environment is built when one asks for it.
"""

from __future__ import annotations

import contextlib
import io
import json
import os
import shlex
import sys
from pathlib import Path

from leoflow_artifact import bootstrap
from leoflow_runner.core.errors import Refusal
from leoflow_runner.core.settings import Packages
from leoflow_runner.engines.environment import python_with
from leoflow_runner.native.commands import is_plain_one_liner

_PROGRAMS = ("airflow", "python", "python3", f"python3.{sys.version_info.minor}")
_CANT_EXECUTE = 126


def write_stand_ins(folder: str, packages: Packages) -> None:
    """The folder must be private, since an index's address may hold a password."""
    described = Path(folder, "packages.json")
    described.write_text(json.dumps([packages.requirements, packages.constraints, packages.options]))
    for name in _PROGRAMS:
        command = bootstrap.command(sys.executable, __name__, str(described), name)
        file = Path(folder, name)
        file.write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n', errors="surrogateescape")
        file.chmod(0o700)


def main() -> None:
    described, name, *arguments = sys.argv[1:]
    if name != "airflow" and arguments[:1] == ["-c"] and is_plain_one_liner(" ".join(arguments[1:2])):
        os.execv(sys.executable, [sys.executable, *arguments])
    packages = Packages(*json.loads(Path(described).read_text()))
    # The last line that a command prints may be its task's result.
    said = io.StringIO()
    try:
        with contextlib.redirect_stderr(said):
            folder = os.path.dirname(python_with(packages, lambda _: None))
    except Refusal as refusal:
        print(f"{said.getvalue()}leoflow: {refusal}", file=sys.stderr)
        sys.exit(_CANT_EXECUTE)
    os.environ["PATH"] = os.pathsep.join([folder, os.environ.get("PATH", os.defpath)])
    program = os.path.join(folder, name)
    os.execv(program, [program, *arguments])
