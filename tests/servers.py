"""Servers on loopback that several folders of tests need."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest


def free_ports(count):
    """Different loopback ports that nothing listens on."""
    ports = []
    with ExitStack() as probes:
        for _ in range(count):
            probe = probes.enter_context(socket.socket())
            probe.bind(("127.0.0.1", 0))
            ports.append(probe.getsockname()[1])
    return ports


def postgres_programs():
    initdb = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None) or shutil.which("initdb")
    if initdb is None:
        pytest.skip("PostgreSQL isn't installed: no initdb in /usr/lib/postgresql/*/bin or on PATH")
    return Path(initdb).resolve().parent


def postgres_owner():
    """How to start PostgreSQL's programs, which refuse to run as root."""
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


@contextmanager
def postgres_server(port):
    """An empty server with the user `shop`, whose password is `fake-password`."""
    programs, owner = postgres_programs(), postgres_owner()
    # Not under tmp_path, which another user can't enter.
    with tempfile.TemporaryDirectory() as folder:
        os.chown(folder, owner.get("user", -1), owner.get("group", -1))
        password = Path(folder, "password")
        password.write_text("fake-password")
        password.chmod(0o644)
        access = ["--username=shop", "--pwfile=password", "--auth=scram-sha-256"]
        initdb = [programs / "initdb", "data", *access, "--no-locale", "--encoding=UTF8", "--no-sync"]
        subprocess.run(initdb, cwd=folder, check=True, stdout=subprocess.DEVNULL, **owner)

        address = ["-h", "127.0.0.1", "-p", str(port)]
        command = [
            programs / "postgres",
            "-D",
            "data",
            *address,
            "-k",
            "",
            "--fsync=off",
            "--log_min_messages=fatal",
        ]
        server = subprocess.Popen(command, cwd=folder, **owner)
        try:
            deadline = time.monotonic() + 120
            while subprocess.run([programs / "pg_isready", "-q", *address]).returncode != 0:
                assert server.poll() is None, "PostgreSQL ended"
                assert time.monotonic() < deadline, "PostgreSQL never got ready"
                time.sleep(0.2)
            yield
        finally:
            # Unlike SIGTERM, this doesn't wait for clients to leave.
            server.send_signal(signal.SIGINT)
            server.wait()
