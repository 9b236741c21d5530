"""Plants a marker in each kind of secret source, and searches everything that leoflow writes."""

import os
import random
import tempfile
from pathlib import Path

from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st

from redaction.marked_projects import new_marker, routes, traces_of, write_project

PROJECTS = int(os.environ.get("LEOFLOW_FUZZ_PROJECTS", "2"))
SEED = int(os.environ.get("LEOFLOW_FUZZ_SEED", "0"))
FILES = 40
COMMANDS = [
    "compile -o ../out/2",
    "compile -o ../out/1 --target leoflow-1.0",
    *(f"check --format {format}" for format in ("json", "github", "sarif")),
    "check --statistics",
    *(f"diff ../old . --format {format}" for format in ("text", "json", "markdown")),
    "fix --check",
    "check --update-baseline",
]


def outputs_of(leoflow, folder):
    """What is shown to people, and what is stored."""
    shown, stored = {}, {}
    for command in COMMANDS:
        finished = leoflow(
            *command.split(), cwd=folder / "new", env={"LEOFLOW_CACHE_DIR": str(folder / "cache")}
        )
        assert finished.status in (0, 1), finished.stdout + finished.stderr
        shown[command] = finished.stdout + finished.stderr
    shown["baseline"] = (folder / "new/baseline.json").read_text()
    for artifact in sorted(folder.glob("out/2/*/dag.json"))[:1]:
        shown["graph"] = leoflow("graph", artifact).stdout
    for name in ("out", "cache"):
        stored[name] = "\n".join(file.read_text() for file in (folder / name).rglob("*") if file.is_file())
    assert stored["cache"]
    return shown, stored


# A leak names its route, which is small already, so nothing is shrunk.
@seed(SEED)
@settings(
    max_examples=PROJECTS,
    deadline=None,
    database=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
@given(st.lists(routes(), min_size=FILES, max_size=FILES, unique_by=repr))
def test_a_marker_is_in_nothing_that_is_written(leoflow, drawn):
    generator = random.Random(SEED)
    old_markers = [new_marker(generator) for _ in drawn]
    new_markers = [new_marker(generator) for _ in drawn]
    # So the diff has both changed and added tasks.
    old_routes = [route._replace(use="pass") if number % 2 else route for number, route in enumerate(drawn)]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_project(folder / "old", old_routes, old_markers)
        write_project(folder / "new", drawn, new_markers)
        shown, stored = outputs_of(leoflow, folder)
    shown = {name: text.lower() for name, text in shown.items()}
    everything = shown | {name: text.lower() for name, text in stored.items()}
    leaks = []
    for route, *markers in zip(drawn, old_markers, new_markers, strict=True):
        for traces in map(traces_of, markers):
            for name, text in everything.items():
                if found := traces.search(text):
                    leaks.append(
                        f"{route} in {name}: {text[max(found.start() - 80, 0) : found.end() + 20]!r}"
                    )
                    break
    assert not leaks, "\n".join(leaks)
