"""`init` compiles a file again only when it has to, and ends with what `check` then finds."""

import pytest

from compiling import compile_paths
from leoflow_compiler.pipeline.results import FileResult
from leoflow_compiler.pipeline.workspace import Workspace
from leoflow_compiler.tools.init.affected import Changes
from leoflow_compiler.tools.init.proposal import propose
from sources import dag_source

GUARD = "import os\nif os.getenv('TEAM') == 'blue': raise ValueError"
SHAPED = "import os\nif os.getenv('TEAM'): pass"


def test_each_setting_recompiles_only_what_it_can_affect(project, monkeypatch):
    helped = {f"dags/helped_{n}.py": dag_source(f"helped_{n}", top="import first") for n in range(4)}
    root = project(
        {
            **helped,
            "dags/plain.py": dag_source("plain"),
            "dags/twin.py": dag_source("plain"),
            "dags/guarded.py": dag_source("guarded", top=GUARD),
            "one/first.py": "import second",
            "two/second.py": SHAPED,
            "ci.env": "TEAM=blue",
        }
    )
    compiled = []
    compile_profiles = Workspace.compile_profiles

    def recording(workspace, files, *args, **options):
        compiled.extend(file.rpartition("/")[2] for file in files)
        return compile_profiles(workspace, files, *args, **options)

    monkeypatch.setattr(Workspace, "compile_profiles", recording)
    proposal = propose(str(root), lambda done, total: None)
    assert proposal.settings["import_roots"] == ["one", "two"]
    assert proposal.settings["compile"] == {"env_file": "ci.env"}
    counts = [compiled.count(name) for name in ("plain.py", "guarded.py", "helped_0.py", "helped_3.py")]
    assert counts == [1, 2, 4, 2]
    (root / "leoflow.yaml").write_text(proposal.text())
    found = compile_paths([root]).diagnostics
    assert {one.rule for one in found} == {"duplicate-dag-id", "load-error"}
    assert proposal.compilation.diagnostics == found


@pytest.mark.parametrize(
    ("source", "new", "is_affected"),
    [
        ("import os, numpy.linalg as la", {"real_imports": ["numpy"]}, True),
        ("from numpy import arange", {"real_imports": ["numpy"]}, True),
        ("import pandas", {"real_imports": ["numpy"]}, False),
        ("import shop.models", {"import_roots": ["src"]}, True),
        ("import pandas", {"import_roots": ["src"]}, False),
        ("", {"airflow_version": 2}, True),
    ],
)
def test_a_file_without_findings(tmp_path, source, new, is_affected):
    (tmp_path / "src/shop").mkdir(parents=True)
    file = tmp_path / "a.py"
    file.write_text(source)
    result = FileResult(str(file), modules=(str(file),))
    assert Changes(str(tmp_path)).affect(result, {}, new) is is_affected
