import base64
import io
import json
import subprocess
import tarfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from compiling import WORKSPACE, compile_paths
from leoflow_compiler.core.diagnostics import UsageError
from leoflow_compiler.project.config.model import Options
from leoflow_compiler.tools.sync.steps import Sync
from sources import dag_source
from wheels import write_wheel

MAKER = """
import naming
from airflow.sdk import DAG

def build():
    return DAG(naming.NAME + "_{}")
"""
GENERATED = {
    "leoflow.yaml": "requirements: requirements.txt\nreal_imports: [maker]",
    "dags/a.py": "# An Airflow DAG\nimport maker\ndag = maker.build()",
}
HTTP = "apache-airflow-providers-http"
POUR = """
from airflow.sdk import BaseOperator

class PourOperator(BaseOperator):
    def __init__(self, *, cup, **kwargs):
        super().__init__(**kwargs)
        self.cup = cup
"""


def sync(root, **options):
    """What was fetched, and why the rest wasn't."""
    notices = []
    config = WORKSPACE.projects(Options()).config_of(str(root), str(root))
    return notices, Sync(config, notices.append, **options).everything()


def dag_ids(root):
    return [artifact.dag_id for artifact in compile_paths([root]).artifacts]


def write_makers(folder_of):
    for version in "12":
        files = {"maker.py": MAKER.format(version)}
        write_wheel(folder_of("maker"), "maker", version, files, ["naming", "apache-airflow>=2"])
        write_wheel(folder_of("naming"), "naming", version, {"naming.py": f"NAME = 'n{version}'"})


def test_libraries_come_at_the_projects_pins(project):
    requirements = "-f wheels\n-c limits.txt\nmaker==1\n"
    root = project({**GENERATED, "requirements.txt": requirements, "limits.txt": "naming==1"})
    write_makers(lambda name: root / "wheels")
    with pytest.raises(UsageError) as raised:
        compile_paths([root])
    assert raised.value.diagnostics[0].help.startswith("run `leoflow sync`")

    assert sync(root) == (["Fetching maker"], [])
    assert dag_ids(root) == ["n1_1"]
    project({"limits.txt": "naming==1\nunrelated==3"})
    assert sync(root) == ([], [])

    project({"limits.txt": "naming==2"})
    with pytest.raises(UsageError):
        compile_paths([root])
    sync(root)
    assert dag_ids(root) == ["n2_1"]
    project({"limits.txt": "naming==1"})
    assert dag_ids(root) == ["n1_1"]


def test_a_librarys_missing_dependency_is_named_with_a_way_to_get_it(project):
    root = project({**GENERATED, "requirements.txt": "-f wheels\nmaker"})
    write_wheel(root / "wheels", "maker", "1", {"maker.py": MAKER.format(1)})
    write_wheel(root / "wheels", "naming", "1", {"naming.py": "NAME = 'n'"})
    sync(root)
    [found] = compile_paths([root / "dags"]).diagnostics
    assert "`maker` needs it" in found.help and "list `naming` under `real_imports:`" in found.help
    project({"requirements.txt": "-f wheels\nmaker\nnaming"})
    # Once declared, it is a stand-in, which won't do for an id.
    assert [found.rule for found in compile_paths([root / "dags"]).diagnostics] == ["runtime-shape"]
    project({"leoflow.yaml": "requirements: requirements.txt\nreal_imports: [maker, naming]"})
    sync(root)
    assert dag_ids(root) == ["n_1"]


def test_diff_fetches_the_pins_of_the_base(project, leoflow):
    root = project({**GENERATED, "requirements.txt": "-f wheels\nmaker==1\nnaming==1"})
    write_makers(lambda name: root / "wheels")
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for arguments in (["init"], ["add", "."], [*identity, "commit", "-m", "base"]):
        subprocess.run(["git", *arguments], cwd=root, check=True, capture_output=True)
    project({"requirements.txt": "-f wheels\nmaker==2\nnaming==1"})
    sync(root)
    assert "give `--sync`" in leoflow("diff", "--git", "HEAD").stdout
    shown = leoflow("diff", "--git", "HEAD", "--sync").stdout
    assert "n1_1" in shown and "n1_2" in shown and "--sync" not in shown


def test_an_installed_library_is_used_only_at_the_pinned_version(project, monkeypatch):
    root = project(
        {
            **GENERATED,
            "requirements.txt": "-f wheels\nmaker",
            "leoflow.yaml": GENERATED["leoflow.yaml"] + "\nexclude: [site]",
            "site/maker.py": MAKER.format(9),
            "site/naming.py": "NAME = 'own'",
            "site/maker-9.dist-info/METADATA": "Metadata-Version: 2.1\nName: maker\nVersion: 9\n",
        }
    )
    write_makers(lambda name: root / "wheels")
    monkeypatch.setenv("PYTHONPATH", str(root / "site"))
    assert (sync(root), dag_ids(root)) == (([], []), ["own_9"])
    project({"requirements.txt": "-f wheels\nmaker==1"})
    with pytest.raises(UsageError) as raised:
        compile_paths([root])
    assert raised.value.diagnostics[0].message == "`maker` is installed at 9, and the project pins ==1"
    sync(root)
    assert dag_ids(root) == ["n2_1"]


def test_an_undeclared_name_is_never_looked_for(project):
    root = project({**GENERATED, "requirements.txt": "-f wheels"})
    write_makers(lambda name: root / "wheels")
    notices, [failure] = sync(root)
    assert notices == [] and "Add its package to `dependencies:`" in failure


class PrivateIndex(SimpleHTTPRequestHandler):
    def send_head(self):
        if self.headers.get("Authorization") != "Basic " + base64.b64encode(b"me:hunter22").decode():
            return self.send_error(401)
        return super().send_head()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def index(tmp_path_factory):
    folder = tmp_path_factory.mktemp("index")
    write_makers(lambda name: folder / name)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(PrivateIndex, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("requirements.txt", "--index-url http://me:${TOKEN}@HOST\nmaker==VERSION"),
        (
            "pyproject.toml",
            '[project]\ndependencies = ["maker==VERSION"]\n[[tool.uv.index]]\nname = "own"\nurl = "http://HOST"',
        ),
        (
            "pyproject.toml",
            '[tool.poetry.dependencies]\nmaker = {version = "VERSION", source = "own"}\n'
            '[[tool.poetry.source]]\nname = "own"\nurl = "http://me:hunter22@HOST"',
        ),
        ("Pipfile", '[[source]]\nurl = "http://me:${TOKEN}@HOST"\n[packages]\nmaker = "==VERSION"'),
    ],
)
def test_the_projects_index_is_used_and_its_login_never_shown(project, monkeypatch, index, name, text):
    for variable, value in {"TOKEN": "hunter22", "UV_INDEX_OWN_USERNAME": "me"}.items():
        monkeypatch.setenv(variable, value)
    monkeypatch.setenv("UV_INDEX_OWN_PASSWORD", "hunter22")
    text = text.replace("HOST", index)
    settings = f"requirements: {name}\nreal_imports: [maker]"
    root = project({**GENERATED, "leoflow.yaml": settings, name: text.replace("VERSION", "3")})
    _, [failure] = sync(root)
    assert "maker==3" in failure and "hunter22" not in failure
    project({name: text.replace("VERSION", "1")})
    assert sync(root)[1] == []
    assert dag_ids(root) == ["n2_1"]


def test_a_source_distribution_is_built_only_when_asked(project, tmp_path):
    root = project({**GENERATED, "requirements.txt": "-f sources\nmaker", "sources/.keep": ""})
    write_wheel(
        tmp_path / "built",
        "maker",
        "1",
        {"maker.py": "from airflow.sdk import DAG\nbuild = lambda: DAG('b')"},
    )
    backend = (
        "import shutil\n"
        "def build_wheel(folder, *_, **__):\n"
        f"    open({str(tmp_path / 'ran')!r}, 'w').close()\n"
        f"    shutil.copy({str(tmp_path / 'built/maker-1-py3-none-any.whl')!r}, folder)\n"
        "    return 'maker-1-py3-none-any.whl'\n"
    )
    manifest = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]'
    with tarfile.open(root / "sources/maker-1.tar.gz", "w:gz") as archive:
        for name, text in {"backend.py": backend, "pyproject.toml": manifest}.items():
            member = tarfile.TarInfo(f"maker-1/{name}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    _, [failure] = sync(root)
    assert "leoflow sync --build" in failure and not (tmp_path / "ran").exists()
    assert sync(root, may_build=True)[1] == []
    assert dag_ids(root) == ["b"]


def test_the_catalog_is_that_of_the_locked_provider(project, leoflow):
    top = "from airflow.providers.http.tea import PourOperator"
    root = project(
        {
            "leoflow.yaml": "requirements: pyproject.toml",
            "pyproject.toml": f'[project]\ndependencies = ["{HTTP}"]\n[tool.uv]\nfind-links = ["wheels"]',
            "uv.lock": f'[[package]]\nname = "{HTTP}"\nversion = "0.1"',
            "dags/a.py": dag_source("a", top=top) + "    PourOperator(task_id='pour', cup='blue')\n",
        }
    )
    for version, text in (("0.1", POUR), ("0.2", "")):
        files = {
            "airflow/providers/http/__init__.py": "raise SystemExit",
            "airflow/providers/http/tea.py": text,
        }
        write_wheel(root / "wheels", HTTP, version, files, ["apache-airflow"])
    assert "not-synced" in [found.rule for found in compile_paths([root]).diagnostics]

    finished = leoflow("check", "--sync", "--strict")
    assert finished.status == 0 and "Fetching the providers http" in finished.stderr, finished
    [artifact] = compile_paths([root]).artifacts
    assert json.loads(artifact.text)["dependencies"] == [HTTP]
    project({"dags/a.py": f"open({str(root / 'loaded')!r}, 'w')  # Airflow DAG"})
    assert leoflow("sync") == (0, "", "Nothing to fetch.\n")
