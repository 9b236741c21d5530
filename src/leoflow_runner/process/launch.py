"""A fork server's process."""

from __future__ import annotations

import contextlib
import os
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Mapping

from leoflow_artifact import bootstrap
from leoflow_runner.core.errors import BadRequest


class Launch:
    def __init__(self, python: str, module: str, environment: Mapping[str, str]) -> None:
        self._output = tempfile.TemporaryFile()  # noqa: SIM115 (lives as long as the process)
        self.control, theirs = socket.socketpair()
        with theirs:
            try:
                # In a session of its own, it is there to clean up even if our whole group is killed.
                self._process = subprocess.Popen(
                    bootstrap.command(python, module, str(theirs.fileno())),
                    pass_fds=[theirs.fileno()],
                    stdin=subprocess.DEVNULL,
                    stdout=self._output,
                    stderr=self._output,
                    env=environment,
                    start_new_session=True,
                )
            except OSError as error:
                raise BadRequest(f"can't start {python}: {error.strerror}") from error

    def last_output_line(self) -> str:
        self._output.seek(0)
        return self._output.read().decode(errors="replace").strip().rpartition("\n")[2]

    def close(self, grace_seconds: float) -> None:
        """It kills whatever is left of its jobs when its socket closes."""
        deadline = time.monotonic() + grace_seconds
        # The socket tells of its end at once, while `wait` with a timeout sleeps ever longer between looks.
        with self.control, contextlib.suppress(OSError):
            self.control.settimeout(grace_seconds)
            self.control.shutdown(socket.SHUT_WR)
            while self.control.recv(1 << 16):
                pass
        try:
            self._process.wait(max(deadline - time.monotonic(), 0))
        except subprocess.TimeoutExpired:
            os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
        self._output.close()
