"""Runs the command on a pseudo-terminal."""

import contextlib
import os
import pty
import select
import subprocess
import sys


def on_terminal(folder, arguments, commands, env=None):
    """Types each command at the next `(Pdb)` prompt. Gives the exit status and all that was shown."""
    ours, theirs = pty.openpty()
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", "leoflow_compiler", *map(str, arguments)],
        cwd=folder,
        env={**os.environ, **(env or {}), "TERM": "xterm"},
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
    )
    os.close(theirs)
    shown, typed = b"", 0
    try:
        # Linux reports the end of a terminal's output as an error.
        with contextlib.suppress(OSError):
            while select.select([ours], [], [], 120)[0] and (data := os.read(ours, 1 << 16)):
                shown += data
                if shown.count(b"(Pdb) ") > typed:
                    assert typed < len(commands), shown.decode()
                    os.write(ours, f"{commands[typed]}\n".encode())
                    typed += 1
        assert typed == len(commands), shown.decode()
        return process.wait(30), shown.decode().replace("\r\n", "\n")
    finally:
        process.kill()
        process.wait()
        os.close(ours)
