import errno
import os

import pytest

from leoflow_compiler.core.diagnostics import Span
from leoflow_compiler.pipeline.results import Artifact
from leoflow_compiler.project.config.model import Config
from leoflow_compiler.tools.golden.output import deliver, place_all
from sources import dag_source

OLD = '{\n  "schema_version": "2.0",\n  "dag_id": "a",\n  "tasks": []\n}\n'


def place(artifact, config, output):
    return place_all([artifact], {artifact.file: config}, output)[0]


def artifact(dag_id, file="a.py"):
    return Artifact(dag_id, file, Span(file, 4), '{"note": "café"}\n')


def write(folder, *artifacts):
    return deliver([place(each, Config(str(folder)), str(folder / "out")) for each in artifacts], False)


def files_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


@pytest.mark.parametrize(
    ("output", "settings", "path"),
    [
        ("out", {"output": "golden"}, "out/orders/dag.json"),
        ("one.json", {}, "one.json"),
        (None, {"output": "golden", "dag_id": "orders"}, "app/golden/orders/dag.json"),
        (None, {"dag_id": "orders"}, "app/dag.json"),
        (None, {"dag_id": "another"}, "app/build/orders/dag.json"),
        (None, {"file": None}, "build/orders/dag.json"),
    ],
)
def test_places(tmp_path, monkeypatch, output, settings, path):
    monkeypatch.chdir(tmp_path)
    config = Config(str(tmp_path / "app"), **{"file": "leoflow.yaml", **settings})
    assert place(artifact("orders"), config, output).path == str(tmp_path / path)


def test_the_same_bytes_are_not_written_again(tmp_path):
    (path,) = write(tmp_path, artifact("a")).written
    os.utime(path, (1, 1))
    assert write(tmp_path, artifact("a")).unchanged == [path]
    assert os.path.getmtime(path) == 1


@pytest.mark.parametrize("dag_id", [".", "..", "é" * 200], ids=["dot", "dots", "too long"])
def test_an_id_that_is_no_folder_name_is_a_located_error(tmp_path, dag_id):
    (found,) = write(tmp_path, artifact(dag_id), artifact("b", "b.py")).diagnostics
    assert (found.rule, found.line) == ("unwritable-artifact", 4)
    assert files_in(tmp_path) == ["out/b/dag.json"]


def test_a_link_out_of_the_folder_is_not_followed(project):
    root = project({"out/.keep": "", "elsewhere/dag.json": "old"})
    (root / "out/a").symlink_to(root / "elsewhere")
    assert "leads out" in write(root, artifact("a")).diagnostics[0].message
    assert (root / "elsewhere/dag.json").read_text() == "old"


def test_two_projects_cannot_share_a_path(tmp_path):
    delivery = write(tmp_path, artifact("a", "one/a.py"), artifact("a", "two/a.py"))
    assert [found.file for found in delivery.diagnostics] == ["one/a.py", "two/a.py"]
    assert files_in(tmp_path) == []


def test_a_failed_write_names_its_cause_and_leaves_the_old_file(project, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    root = project({"out/a/dag.json": OLD})
    monkeypatch.setattr(os, "replace", full)
    assert "No space left on device" in write(root, artifact("a")).diagnostics[0].message
    assert files_in(root) == ["out/a/dag.json"]
    assert (root / "out/a/dag.json").read_text() == OLD


@pytest.mark.parametrize(
    "text",
    [
        OLD,
        OLD.replace("2.0", "1.0"),
        OLD.replace("\n", "\r\n"),
        OLD[:-8],
        f"<<<<<<< HEAD\n{OLD}=======\n{OLD}>>>>>>> main\n",
        OLD.replace('  "tasks"', '<<<<<<< HEAD\n=======\n  "tags": [],\n>>>>>>> main\n  "tasks"'),
        "",
    ],
)
def test_an_artifact_is_replaced_even_if_it_is_damaged(project, text):
    root = project({"out/a/dag.json": text})
    assert write(root, artifact("a")).written == [str(root / "out/a/dag.json")]


@pytest.mark.parametrize(
    "data",
    [
        b'{"name": "app"}',
        b'{"schema_version": "2.0", "dag_id": "a"}',
        b"[1]",
        b"\xff\0",
        b"# " + OLD.encode(),
    ],
)
def test_any_other_file_is_left_alone(project, data):
    root = project({"out/a/dag.json": data})
    (found,) = write(root, artifact("a")).diagnostics
    assert (found.rule, found.line) == ("unwritable-artifact", 4)
    assert "isn't a leoflow artifact" in found.message
    assert (root / "out/a/dag.json").read_bytes() == data


@pytest.mark.parametrize(
    "arguments", [["a.py"], ["a.py", "--target", "leoflow-1.0"], ["--source", "a.py"]], ids=" ".join
)
def test_a_named_output_is_replaced_only_if_it_is_an_artifact(project, leoflow, arguments):
    source = dag_source("a", "bash_command='true'").replace("Empty", "Bash").replace("empty", "bash")
    root = project({"a.py": source, "package.json": '{"name": "app"}'})
    command = ["compile", *arguments, "--image", "app:1", "-o"]
    assert leoflow(*command, "package.json").status == 1
    assert (root / "package.json").read_text() == '{"name": "app"}'
    leoflow(*command, "a.json")
    whole = (root / "a.json").read_text()
    (root / "a.json").write_text(whole[:80])
    assert leoflow(*command, "a.json").status == 0
    assert (root / "a.json").read_text() == whole
