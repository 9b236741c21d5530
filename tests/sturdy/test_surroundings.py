"""Odd files, a full disk, closed streams and signals."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

COMMAND = [sys.executable, "-P", "-m", "leoflow_compiler"]


@pytest.fixture
def root(project, dag):
    return project({"d.py": dag(), "leoflow.yaml": "baseline: known.json"})


@pytest.fixture
def shell(root):
    """Runs a line of shell, in which "$@" is the command."""
    return lambda line: subprocess.run(
        ["sh", "-c", line, "sh", *COMMAND], cwd=root, capture_output=True, text=True, timeout=120
    )


def test_links_and_pipes_are_passed_over_unless_named(root, leoflow):
    for name, target in {"loop.py": "loop.py", "here": ".", "dangling.py": "gone"}.items():
        (root / name).symlink_to(target)
    (root / "build/d").mkdir(parents=True)
    for name in ("x.py", "build/d/dag.json"):
        os.mkfifo(root / name)
    assert leoflow("compile", "--format", "json").rules == ["unwritable-artifact"]
    assert (root / "build/d/dag.json").is_fifo()
    assert "x.py is neither a regular file" in leoflow("compile", "x.py").stderr


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        ('rm leoflow.yaml; mkfifo leoflow.yaml; "$@" check', 2, "not a regular file"),
        ('ln -sf gone leoflow.yaml; "$@" check', 2, "fix the link"),
        ('mkdir gone; cd gone; rmdir ../gone; "$@" compile', 2, "working directory no longer exists"),
        ('ulimit -f 1; "$@" run d.py', 1, "the run state can't be used"),
        ('ulimit -f 0; "$@" compile -o - > full', 1, "File too large"),
        ('"$@" compile <&- >&-', 0, "1 written"),
    ],
)
def test_the_cause_is_named(shell, line, status, cause):
    finished = shell(f"export PYTHONDONTWRITEBYTECODE=1; {line}")
    assert cause in finished.stderr
    assert "Traceback" not in finished.stderr
    assert finished.returncode == status


@pytest.mark.parametrize(
    ("command", "file"), [("compile", "build/d/dag.json"), ("check --update-baseline", "known.json")]
)
def test_a_full_disk_leaves_the_old_file(root, shell, dag, command, file):
    shell(f'"$@" {command}')
    before = {path: path.read_bytes() for path in root.rglob("*") if path.suffix in (".json", ".tmp")}
    (root / "d.py").write_text(dag(before="import undeclared", arguments="retries=2"))
    finished = shell(f'ulimit -f 0; "$@" {command}')
    assert (finished.returncode, "File too large" in finished.stdout + finished.stderr) == (1, True)
    assert {path: path.read_bytes() for path in root.rglob("*") if path.suffix in (".json", ".tmp")} == before
    assert list(before) == [root / file]


def test_a_closed_pipe_ends_quietly(root):
    reader, writer = os.pipe()
    os.close(reader)
    finished = subprocess.run([*COMMAND, "graph", "d.py"], cwd=root, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (finished.returncode, finished.stderr) == (1, b"")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_compile_leaves_no_process(root, dag, number):
    (root / "d.py").write_text(dag(before="while True: pass"))
    with psutil.Popen(
        [*COMMAND, "compile"], cwd=root, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)
    ) as process:
        while len(started := process.children(recursive=True)) < 2 and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(number)
        assert process.wait() == 130
    _, alive = psutil.wait_procs(started, timeout=3)
    assert [one for one in alive if one.status() != psutil.STATUS_ZOMBIE] == []


@pytest.mark.parametrize(
    ("damage", "cause"),
    [(lambda text: text[:150], "cut short"), (lambda text: text.replace('"2.1"', '"3.0"'), "newer leoflow")],
)
def test_every_reader_names_what_is_wrong_with_an_artifact(root, leoflow, damage, cause):
    leoflow("compile")
    artifact = root / "build/d/dag.json"
    artifact.write_text(damage(artifact.read_text()))
    for command in (("run", artifact), ("graph", artifact), ("diff", artifact, "d.py")):
        finished = leoflow(*command)
        assert (finished.status, cause in finished.stderr) == (2, True)
    finished = leoflow("compile", "--check")
    assert (finished.status, cause in finished.stdout) == (1, True)
