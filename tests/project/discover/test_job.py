import os

import pytest

from leoflow_compiler.loading.job import build_job
from leoflow_compiler.project.config.model import Config
from leoflow_compiler.project.config.pins import Pin


@pytest.mark.parametrize(
    ("file", "root", "configured", "roots", "unsearched"),
    [
        ("dags/a.py", ".", [], ["dags", ".", "plugins"], None),
        ("dags/team/a.py", ".", ["src"], ["dags", ".", "plugins", "src", "dags/team"], "dags/team"),
        ("dags/team/a.py", ".", ["dags/team"], ["dags", ".", "plugins", "dags/team"], None),
        ("dags/a.py", "dags", [], ["dags"], None),
        ("dags/team/a.py", "dags/team", [], ["dags/team"], None),
        ("flows/a.py", ".", [], ["flows", "plugins"], None),
        ("app/dags/a.py", ".", [], ["app/dags", "app"], None),
    ],
)
def test_import_roots(project, file, root, configured, roots, unsearched):
    top = project({file: "", "plugins/p.py": "", "src/s.py": ""})
    job = build_job(str(top / file), Config(str(top / root), import_roots=configured), frozenset())
    assert [os.path.relpath(path, top) for path in job.import_roots] == roots
    assert job.unsearched_root == (unsearched and str(top / unsearched))


def test_pins_and_packages(tmp_path):
    config = Config(str(tmp_path), packages={"acme": "."}, compile={"env": {"STAGE": "prod"}})
    job = build_job(str(tmp_path / "a.py"), config, frozenset())
    assert job.packages == {"acme": str(tmp_path)}
    assert job.pins == {"env": {"STAGE": Pin("prod")}, "variables": {}, "config": {}, "calls": {}}
