import os
import pwd
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest


@pytest.fixture
def programs():
    initdb = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None) or shutil.which("initdb")
    if initdb is None:
        pytest.skip("PostgreSQL isn't installed: no initdb in /usr/lib/postgresql/*/bin or on PATH")
    return Path(initdb).resolve().parent


@pytest.fixture
def owner():
    """How to start PostgreSQL's programs, which refuse to run as root."""
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


@pytest.fixture
def folder(owner):
    """Not under tmp_path, which another user can't enter."""
    with tempfile.TemporaryDirectory() as path:
        os.chown(path, owner.get("user", -1), owner.get("group", -1))
        yield Path(path)


@pytest.fixture
def postgres(programs, owner, folder, serve, port, wait_until):
    (folder / "password").write_text("fake-password")
    (folder / "password").chmod(0o644)
    access = ["--username=shop", "--pwfile=password", "--auth=scram-sha-256"]
    initdb = [programs / "initdb", "data", *access, "--no-locale", "--encoding=UTF8", "--no-sync"]
    subprocess.run(initdb, cwd=folder, check=True, **owner)
    serve(programs / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", "", cwd=folder, **owner)
    ready = [programs / "pg_isready", "-q", "-h", "127.0.0.1", "-p", str(port)]
    wait_until(lambda: subprocess.run(ready).returncode == 0)


def test_a_templated_file_gives_rows_and_the_lineage_of_its_tables(postgres, port, example, run, events):
    project = example("postgres_revenue", ports={5544: port})
    tasks = run("--lineage", "events.jsonl").json["tasks"]

    assert tasks["total"]["xcom"]["return_value"] == [["north", 2000], ["south", 4500]]
    assert tasks["best_region"]["xcom"] == {"return_value": "south"}
    start, complete = events("postgres_revenue.total")
    assert (start["eventType"], complete["eventType"]) == ("START", "COMPLETE")
    assert "WHERE day = '2025-03-01'" in complete["job"]["facets"]["sql"]["query"]
    [source], [target] = complete["inputs"], complete["outputs"]
    assert (source["name"], target["name"]) == ("postgres.public.orders", "postgres.public.revenue")
    assert source["namespace"] == target["namespace"] == f"postgres://127.0.0.1:{port}"
    assert [field["name"] for field in target["facets"]["schema"]["fields"]] == ["day", "region", "cents"]
    assert "fake-password" not in (project / "events.jsonl").read_text()
