"""`leoflow catalog`, and the compiler's use of what it builds."""

import sys
import venv
import zipfile

import pytest

from leoflow_compiler.catalog import Catalog

HTTP = "apache-airflow-providers-http"
SENSOR = "airflow.providers.amazon.aws.sensors.s3.S3KeySensor"
OPERATOR = """
from airflow.sdk import BaseOperator

class PourOperator(BaseOperator):
    template_fields = ("cup",)

    def __init__(self, *, cup, litres=0.2, **kwargs):
        super().__init__(**kwargs)
        self.cup = cup
        self.litres = litres
"""
DAG = """
from airflow.sdk import DAG
from {module} import PourOperator

with DAG("tea"):
    first = PourOperator(task_id="first", cup="blue")
    PourOperator(task_id="second", {argument}=first.output)
"""


def distribution(name, version, files, requires="apache-airflow>=3"):
    info = f"{name.replace('-', '_')}-{version}.dist-info"
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\nRequires-Dist: {requires}\n"
    return {**files, f"{info}/METADATA": metadata, f"{info}/RECORD": "".join(f"{path},,\n" for path in files)}


ACME = distribution("acme-ops", "2.0", {"acme/__init__.py": "raise SystemExit", "acme/tea.py": OPERATOR})
OLD_HTTP = distribution(
    HTTP, "0.1", {"airflow/providers/http/__init__.py": "", "airflow/providers/http/tea.py": OPERATOR}
)
LIBRARY = distribution("plain", "1.0", {"plain.py": ""}, requires="apache-airflow; extra == 'airflow'")


@pytest.fixture
def wheel(tmp_path):
    def write(name, files):
        path = tmp_path / "wheels" / f"{name}.whl"
        path.parent.mkdir(exist_ok=True)
        with zipfile.ZipFile(path, "w") as archive:
            for member, text in files.items():
                archive.writestr(member, text)
        return path

    return write


def test_search_takes_every_word_and_puts_names_first(leoflow):
    assert (
        f"from {SENSOR.replace('.S3Key', ' import S3Key')}"
        in leoflow("catalog", "search", "S3", "key").stdout
    )
    found = leoflow("catalog", "search", "wasb", "--format", "json").json["operators"]
    in_name = ["wasb" in each["name"].lower() for each in found]
    assert in_name == sorted(in_name, reverse=True)
    assert set(in_name) == {True, False}


def test_show_describes_a_class(leoflow):
    (found,) = leoflow("catalog", "show", "s3keysensor", "--format", "json").json["operators"]
    assert (found["path"], found["kind"], found["connector"]) == (SENSOR, "sensor", "amazon")
    assert found["arguments"][0] == {"name": "bucket_key", "required": True, "default": None}
    assert {"name": "aws_conn_id", "required": False, "default": "'aws_default'"} in found["arguments"]
    assert "bucket_name" in found["templated_fields"]
    text = leoflow("catalog", "show", SENSOR).stdout.splitlines()
    assert text[0] == found["import"]
    assert {"  bucket_key (required)", "  wildcard_match = False"} <= set(text)


def test_show_follows_a_deprecated_path(leoflow):
    shown = leoflow("catalog", "show", "airflow.operators.bash.BashOperator").stdout
    assert shown.startswith("from airflow.providers.standard.operators.bash import BashOperator\n")
    assert "comes with Airflow" in shown


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("S3KeySenser", "did you mean `S3KeySensor`"),
        ("airflow.sensors.nowhere.S3KeySensor", SENSOR),
        ("S3KeySensorAsync", "deferrable=True"),
        ("PostgresOperator", "SQLExecuteQueryOperator"),
        ("airflow.operators.dummy.DummyOperator", "EmptyOperator"),
        ("SubDagOperator", "TaskGroup"),
        ("airflow.providers.amazon.aws.hooks.s3.S3Hook", "no operator"),
        ("", "leoflow catalog build"),
    ],
)
def test_a_miss_says_what_to_use(leoflow, name, words):
    finished = leoflow("catalog", "show", name)
    assert (finished.status, finished.stdout) == (1, "")
    assert words in finished.stderr


def test_a_miss_in_json(leoflow):
    finished = leoflow("catalog", "search", "BashOperater", "--format", "json")
    assert (finished.status, finished.json["operators"], finished.json["suggestions"][0]) == (
        1,
        [],
        "BashOperator",
    )


@pytest.mark.parametrize(
    ("files", "requirement", "module"),
    [(ACME, "acme-ops", "acme.tea"), (OLD_HTTP, f"{HTTP}==0.1", "airflow.providers.http.tea")],
)
def test_the_compiler_prefers_the_projects_catalog(leoflow, project, wheel, files, requirement, module):
    config = f"dependencies: [{requirement}]"
    project({"leoflow.yaml": config, "dag.py": DAG.format(module=module, argument="cup")})
    assert "assumed-edge" in leoflow("check", "--format", "json").rules
    assert leoflow("catalog", "build", wheel("one", files)).status == 0

    assert leoflow("check", "--format", "json").rules == []
    second = leoflow("compile", "-o", "-").json["tasks"][1]
    assert (second["depends_on"], second.get("from_source")) == (["first"], None)
    assert "litres = 0.2" in leoflow("catalog", "show", "PourOperator").stdout
    project({"dag.py": DAG.format(module=module, argument="cups")})
    finished = leoflow("check", "--format", "json")
    assert (finished.status, sorted(finished.rules)) == (1, ["missing-argument", "unknown-argument"])


def test_a_folder_or_an_environment_gives_only_what_is_new(leoflow, project, wheel, tmp_path):
    ftp = Catalog().packages["apache-airflow-providers-ftp"]
    airflow = distribution("apache-airflow", "2.10.0", {"airflow/__init__.py": ""})
    everything = [ACME, OLD_HTTP, LIBRARY, airflow, distribution(ftp.name, ftp.version, {"ftp.py": ""})]
    venv.create(tmp_path / "env", symlinks=True)
    site = f"env/lib/python{sys.version_info.major}.{sys.version_info.minor}/site-packages"
    for number, files in enumerate(everything):
        wheel(number, files)
        project({f"{site}/{path}": text for path, text in files.items()})
    root = project({"leoflow.yaml": "catalog: facts/operators"})
    indexes = set()
    for source in (["wheels"], ["--python", "env/bin/python"]):
        assert leoflow("catalog", "build", *source).stdout == f"acme-ops 2.0\n{HTTP} 0.1\n"
        indexes.add((root / "facts/operators/index.json").read_bytes())
        assert "plain 1.0" in leoflow("catalog", "build", *source, "--package", "Plain").stdout
    assert len(indexes) == 1


def test_build_warns_of_a_pin_that_is_still_unmet(leoflow, project, wheel):
    project({"leoflow.yaml": f"dependencies: [{HTTP}==0.2]"})
    assert (
        f"pin of {HTTP} excludes the catalog's 0.1"
        in leoflow("catalog", "build", wheel("a", OLD_HTTP)).stderr
    )


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "--python"),
        (["leoflow.yaml"], "is not a wheel"),
        (["."], "no wheels"),
        (["--python", "missing/python"], "can't be run"),
        (["wheels/a.whl", "--package", "absent"], "absent is neither"),
        (["wheels"], "2.0 and 3.0"),
    ],
)
def test_build_refuses_bad_input(leoflow, project, wheel, arguments, words):
    root = project({"leoflow.yaml": ""})
    wheel("a", ACME)
    wheel("b", distribution("acme-ops", "3.0", {}))
    finished = leoflow("catalog", "build", *arguments)
    assert (finished.status, (root / "leoflow-catalog").exists()) == (2, False)
    assert words in finished.stderr


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("index.json", "<<<<<<<"),
        ("index.json", '{"format": 99}'),
        ("acme-ops.json", "{}"),
        ("acme-ops.json", None),
    ],
)
def test_a_damaged_catalog_is_a_usage_error_that_building_mends(leoflow, project, wheel, name, content):
    root = project(
        {"leoflow.yaml": "dependencies: [acme-ops]", "dag.py": DAG.format(module="acme.tea", argument="cup")}
    )
    leoflow("catalog", "build", wheel("a", ACME))
    path = root / "leoflow-catalog" / name
    path.unlink() if content is None else path.write_text(content)
    finished = leoflow("check")
    assert finished.status == 2
    assert "leoflow catalog build" in finished.stderr
    leoflow("catalog", "build", "wheels")
    assert leoflow("check").status == 0


def test_line_ends_from_git_are_no_damage(leoflow, wheel, tmp_path):
    leoflow("catalog", "build", wheel("a", ACME))
    for path in (tmp_path / "leoflow-catalog").iterdir():
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert "cup (required)" in leoflow("catalog", "show", "acme.tea.PourOperator").stdout


def test_a_configured_catalog_must_exist(leoflow, project):
    project({"leoflow.yaml": "catalog: facts", "dag.py": DAG.format(module="acme.tea", argument="cup")})
    finished = leoflow("check", "--format", "json")
    assert (finished.status, finished.rules) == (2, ["invalid-config"])
