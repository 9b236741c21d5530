from __future__ import annotations

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Container
from typing import Any

from leoflow_runner.native.commands import check_command
from leoflow_runner.native.errors import airflow_error
from leoflow_runner.native.operators import Operator


def check(arguments: dict[str, Any]) -> None:
    check_command(str(arguments["bash_command"]))


def execute(arguments: dict[str, Any], context: dict[str, Any]) -> str:
    cwd, skips = arguments["cwd"], arguments["skip_on_exit_code"]
    if cwd is not None and not os.path.isdir(cwd):
        raise airflow_error("AirflowException", f"`cwd` must be a folder that exists: {cwd}")
    inherited = arguments["env"] is None or arguments["append_env"]
    of_the_run = {name: value for name, value in os.environ.items() if name.startswith("AIRFLOW_CTX_")}
    environment = {**(os.environ if inherited else {}), **(arguments["env"] or {}), **of_the_run}
    with contextlib.nullcontext(cwd) if cwd else tempfile.TemporaryDirectory(prefix="airflowtmp") as folder:
        status, last_line = _run(arguments["bash_command"], environment, folder, arguments["output_encoding"])
    if status in (skips if isinstance(skips, Container) else [skips]):
        raise airflow_error("AirflowSkipException", f"the command asked for it with exit code {status}")
    if status:
        raise airflow_error("AirflowException", f"Bash command failed with exit code {status}")
    return last_line


def _run(command: str, environment: dict[str, str], cwd: str, encoding: str) -> tuple[int, str]:
    print(f"Running: {command}")
    process = subprocess.Popen(
        [shutil.which("bash") or "bash", "-c", command],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        cwd=cwd,
        env=environment,
        start_new_session=True,
    )
    line = ""
    try:
        for raw in process.stdout or ():
            print(line := raw.decode(encoding, errors="backslashreplace").rstrip())
        return process.wait(), line
    except BaseException:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGTERM)
        raise


OPERATOR = Operator(
    names=["airflow.providers.standard.operators.bash.BashOperator"],
    execute=execute,
    defaults={
        "bash_command": None,
        "env": None,
        "append_env": False,
        "cwd": None,
        "skip_on_exit_code": 99,
        "output_encoding": "utf-8",
    },
    templated=["bash_command", "env", "cwd"],
    template_ext=(".sh", ".bash"),
    uses_packages=True,
    check=check,
)
