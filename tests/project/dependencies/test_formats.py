"""Each kind of package file, as `requirements:` names it and as it is found by itself."""

import json

import pytest

from compiling import compile_paths
from leoflow_compiler.catalog import Catalog
from leoflow_compiler.core.diagnostics import UsageError
from leoflow_compiler.project.config.load import load_config
from leoflow_compiler.project.dependencies.declared import read_declarations
from leoflow_compiler.project.dependencies.python_version import allowed_pythons
from sources import dag_source, write_files

CATALOG = Catalog()
LOCK = (
    '[[package]]\nname = "Furl"\nversion = "2.1"\n[[package]]\nname = "orderedmultidict"\nversion = "1.0"\n'
)
STANDARD = '[project]\ndependencies = ["furl"]\n[dependency-groups]\ndev = ["ruff", {include-group = "x"}]\n'
POETRY = '[tool.poetry.dependencies]\npython = "^3.9"\nfurl = "*"\n[tool.poetry.group.test.dependencies]\nruff = "*"\n'
PIPENV_LOCK = {
    "_meta": {},
    "default": {"furl": {"version": "==2.1"}, "orderedmultidict": {"version": "==1.0"}},
}
# Each says the same. The first file is the one to name.
LAYOUTS = {
    "standard": {"pyproject.toml": STANDARD, "uv.lock": LOCK},
    "uv": {"uv.lock": LOCK, "pyproject.toml": STANDARD},
    "poetry": {"pyproject.toml": POETRY, "poetry.lock": LOCK},
    "pipenv": {
        "Pipfile": '[packages]\nfurl = "*"\n[dev-packages]\nruff = {version = "*"}',
        "Pipfile.lock": json.dumps(PIPENV_LOCK),
    },
    "folder": {
        "requirements/base.in": "furl",
        "requirements/base.txt": "furl==2.1\norderedmultidict==1.0",
        "requirements/dev.txt": "furl==9\nruff",
    },
}


@pytest.fixture
def configure(tmp_path):
    def write(files, settings=""):
        return load_config(str(write_files(tmp_path, {**files, "leoflow.yaml": settings}) / "leoflow.yaml"))

    return write


@pytest.fixture
def declare(configure):
    return lambda files, settings="": read_declarations(configure(files, settings), CATALOG)


def texts(requirements):
    return sorted(str(each).replace(" @ ", "@ ") for each in requirements)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("how", ["named", "in a list", "found", "saved on Windows"])
def test_every_format_gives_the_same(declare, layout, how):
    files = LAYOUTS[layout]
    name = next(iter(files)).partition("/")[0]
    if how == "found":
        declared = declare(files, "dependencies: []")
    elif how == "in a list":
        declared = declare(
            {f"flows/{path}": text for path, text in files.items()}, f"requirements: [flows/{name}]"
        )
    elif how == "named":
        declared = declare(files, f"requirements: {name}")
    else:
        saved = {path: text.replace("\n", "\r\n").encode("utf-8-sig") for path, text in files.items()}
        declared = declare(saved, f"requirements: {name}")
    assert texts(declared.requirements) == ([] if how == "found" else ["furl"])
    assert texts(declared.pins) == ["furl==2.1", "orderedmultidict==1.0"]
    assert {"furl", "orderedmultidict", "ruff"} <= declared.modules


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ('"^1.2"', ["a<2.0,>=1.2"]),
        (
            '{version = "~1.2", extras = ["x"], python = ">=3.11"}',
            ['a[x]<1.3,>=1.2; python_version >= "3.11"'],
        ),
        (
            '{git = "https://me:s3cret@example.com/a.git", tag = "v1"}',
            ["a@ git+https://example.com/a.git@v1"],
        ),
        ('{version = "1", optional = true}', []),
        ('{path = "../a"}', []),
    ],
)
def test_poetrys_entries(declare, entry, expected):
    declared = declare(
        {"pyproject.toml": f"[tool.poetry.dependencies]\na = {entry}"}, "requirements: pyproject.toml"
    )
    assert (texts(declared.requirements), "a" in declared.modules) == (expected, True)


def test_a_workspaces_member_has_its_lock_and_sources(declare):
    member = """
        [project]
        dependencies = ["furl", "shared", "private>=1"]
        [tool.uv.sources]
        shared = { workspace = true }
        private = { git = "git@example.com:team/private.git", rev = "abc" }
    """
    files = {
        "pyproject.toml": '[tool.uv.workspace]\nmembers = ["flows"]',
        "uv.lock": LOCK,
        "flows/pyproject.toml": member,
    }
    declared = declare(files, "requirements: flows/pyproject.toml")
    assert texts(declared.requirements) == ["furl", "private@ git+ssh://git@example.com/team/private.git@abc"]
    assert "furl==2.1" in texts(declared.pins) and "shared" in declared.modules


def test_a_pin_in_the_settings_wins_over_a_file_that_was_only_found(declare):
    assert "furl==2.1" not in texts(declare(LAYOUTS["standard"], "dependencies: [furl==3]").pins)


def test_files_beside_a_folder_of_dags_count_for_it_alone(project):
    files = {f"{name}/dags/a.py": dag_source(name, top="import furl") for name in ("one", "two")}
    root = project({**files, "leoflow.yaml": "dependencies: []", "one/pyproject.toml": STANDARD})
    assert [artifact.dag_id for artifact in compile_paths([root]).artifacts] == ["one"]
    project({"two/requirements.txt": "furl"})
    assert [artifact.dag_id for artifact in compile_paths([root]).artifacts] == ["one", "two"]


def test_airflows_client_declares_no_provider(declare):
    modules = declare({}, "dependencies: [apache-airflow-client]").modules
    assert "airflow_client" in modules and "airflow" not in modules


def test_providers_by_name(declare):
    declared = declare({}, "providers: [google, microsoft.mssql, apache-airflow-providers-ssh]")
    assert [each.name.partition("providers-")[2] for each in declared.requirements] == [
        "google",
        "microsoft-mssql",
        "ssh",
    ]
    with pytest.raises(UsageError) as raised:
        declare({}, "providers: [gogle]")
    assert raised.value.diagnostics[0].help == "did you mean `google`?"


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("[project]\nname = \n", 2, "invalid TOML"),
        ('[project]\ndependencies = [\n"a=1"]', 3, "invalid requirement"),
        ('[project]\ndependencies = "furl"', 1, "isn't laid out"),
    ],
)
def test_a_mistake_is_reported_only_in_a_file_that_is_named(declare, text, line, words):
    assert declare({"pyproject.toml": text}).warnings == ()
    with pytest.raises(UsageError) as raised:
        declare({"pyproject.toml": text}, "requirements: pyproject.toml")
    [found] = raised.value.diagnostics
    assert (found.line, words in found.message) == (line, True)


@pytest.mark.parametrize(
    ("files", "oldest", "has_others"),
    [
        ({}, "3.11", True),
        ({"pyproject.toml": '[project]\nrequires-python = ">=3.11.6"'}, "3.11", True),
        ({"pyproject.toml": '[project]\nrequires-python = "==3.12.*"'}, "3.12", False),
        ({"pyproject.toml": '[tool.poetry.dependencies]\npython = "^3.13"'}, "3.13", True),
        ({"Pipfile": '[requires]\npython_version = "3.12"'}, "3.12", False),
        ({".python-version": "3.13.1\n"}, "3.13", False),
        ({".python-version": "3.9"}, "3.11", False),
    ],
)
def test_the_projects_python(configure, files, oldest, has_others):
    allowed = allowed_pythons(configure(files))
    assert (allowed[0], len(allowed) > 1) == (oldest, has_others)
