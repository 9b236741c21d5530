import zipfile
from datetime import timedelta

import pytest

from leoflow_compiler.catalog import Catalog, Package
from leoflow_compiler.tools.catalog_builder import Distribution, build_catalog, from_environment, from_wheel
from leoflow_shim.core.facts import Symbol


def test_source_is_never_run(catalog_of, tmp_path):
    catalog = catalog_of(m=f"open({str(tmp_path / 'ran')!r}, 'w')\nraise SystemExit\nA = 1")
    assert catalog.resolve("acme.m.A").value == 1
    assert not (tmp_path / "ran").exists()


def test_reexports_lead_to_the_definition(catalog_of):
    catalog = catalog_of(
        __init__="from .b import *",
        a="class Thing: ...\nclass Other: ...",
        b="""
            from typing import TYPE_CHECKING, Any
            from airflow.providers.standard.version_compat import AIRFLOW_V_3_0_PLUS
            __all__ = ["Renamed"]
            try:
                from airflow.sdk import NoSuchName as Renamed
            except ImportError:
                from .a import Thing as Renamed
            if AIRFLOW_V_3_0_PLUS:
                from airflow.sdk import DAG
            else:
                DAG = None
            if TYPE_CHECKING:
                from .a import Other
        """,
    )
    assert catalog.resolve("acme.Renamed").path == "acme.a.Thing"
    assert catalog.resolve("acme.b.DAG").path == "airflow.sdk.definitions.dag.DAG"
    assert catalog.resolve("acme.b.Any") == Symbol("value", "typing.Any")
    assert catalog.resolve("acme.b.Other") is None
    assert catalog.names("acme") == ("Renamed", "a", "b")


def test_module_getattr(catalog_of):
    catalog = catalog_of(
        new="def lazy(): ...\ndef old(): ...",
        m="""
            import importlib, warnings
            TABLE = {"lazy": False, "old": True}
            def __getattr__(name):
                if name not in TABLE:
                    raise AttributeError(name)
                if TABLE[name]:
                    warnings.warn("moved")
                return getattr(importlib.import_module("acme.new"), name)
        """,
    )
    assert catalog.resolve("acme.m.lazy") == Symbol("function", "acme.new.lazy")
    assert catalog.resolve("acme.m.old") == Symbol("function", "acme.new.old", successor="acme.new.old")
    assert catalog.resolve("acme.m.moved") is None


def test_deprecated_modules(catalog_of):
    catalog = catalog_of(
        new="class Thing: ...",
        __init__="""
            from airflow.utils.deprecation_tools import add_deprecated_classes
            add_deprecated_classes({"gone": {"*": "acme.new"}}, __name__)
        """,
    )
    assert catalog.resolve("acme.gone").successor == "acme.new"
    assert catalog.resolve("acme.gone.Thing").successor == "acme.new.Thing"


@pytest.mark.parametrize(
    ("source", "value"),
    [
        ("X = 60 * 60", 3600),
        ("A = 'a'\nX = (f'{A}b', {A: {1}})", ("ab", {"a": {1}})),
        ("X = [1]\nX.append(2)\nX += [3]", [1, 2, 3]),
        ("from datetime import timedelta\nX = timedelta(minutes=5)", timedelta(minutes=5)),
        ("def f(*a):\n    return tuple(sorted({'c'} | set(a)))\nX = f('b')", ("b", "c")),
    ],
)
def test_constants(catalog_of, source, value):
    assert catalog_of(m=source).resolve("acme.m.X") == Symbol("constant", "acme.m.X", value)


@pytest.mark.parametrize(
    "source",
    [
        "import os\nX = os.environ.get('A', 'a')",
        "import sys\nX = 1\nif sys.platform == 'linux':\n    X = 2",
        "try:\n    import pandas\n    X = True\nexcept ImportError:\n    X = False",
        "X = 1\ndef f():\n    global X\n    X = 2",
        "X = [1]\ndef f():\n    X.append(2)",
        "import other\nX = [1]\nother.fill(X)",
        "import other\nX = {'a': 1}\nX['b'] = other.b()",
        "X = {}",
    ],
)
def test_what_may_change_is_no_constant(catalog_of, source):
    assert catalog_of(m=source).resolve("acme.m.X") == Symbol("value", "acme.m.X")


def test_kinds_of_class(catalog_of):
    catalog = catalog_of(
        m="""
            import enum, other
            class Colour(str, enum.Enum):
                RED = "red"
            class Count(enum.Enum):
                ONE = enum.auto()
            class Unreadable(enum.Enum):
                A = 1
                B = object()
            class Failure(KeyError): ...
            class Base:
                size = 1
                colour = Colour.RED
            class Child(Base):
                size = other.size()
            class BaseOperator: ...
            class Pretender(BaseOperator): ...
        """
    )
    assert catalog.resolve("acme.m.Colour") == Symbol(
        "enum", "acme.m.Colour", {"RED": "red"}, ("str", "enum.Enum")
    )
    assert catalog.resolve("acme.m.Count").value == {"ONE": 1}
    assert catalog.resolve("acme.m.Unreadable").kind == "class"
    assert catalog.resolve("acme.m.Failure").kind == "exception"
    assert catalog.resolve("acme.m.Failure").bases == (
        "KeyError",
        "LookupError",
        "Exception",
        "BaseException",
    )
    assert catalog.resolve("acme.m.Child").value == {"colour": "red"}
    assert catalog.resolve("acme.m.Pretender").kind == "class"


def test_a_broken_file_is_reported_and_the_rest_is_read(catalog_of):
    catalog = catalog_of(bad="def (", good="X = 1")
    assert catalog.resolve("acme.good.X").value == 1
    assert [problem.split()[0] for problem in catalog_of.problems] == ["acme/bad.py"]


WHEEL = {
    "acme/__init__.py": "def info():\n    return {'connection-types': [{'connection-type': 'acme'}]}",
    "acme_ops-2.0.dist-info/METADATA": (
        "Name: Acme_Ops\nVersion: 2.0\nRequires-Dist: Some_Client>=1\nRequires-Dist: more; extra == 'more'\n"
    ),
    "acme_ops-2.0.dist-info/entry_points.txt": "[apache_airflow_provider]\nprovider_info = acme:info\n",
    "acme_ops-2.0.dist-info/RECORD": "acme/__init__.py,,\n",
}


def test_a_wheel_and_its_installation_give_the_same_package(tmp_path):
    with zipfile.ZipFile(tmp_path / "acme.whl", "w") as wheel:
        for path, text in WHEEL.items():
            wheel.writestr(path, text)
        wheel.extractall(tmp_path / "site")
    distribution = from_wheel(tmp_path / "acme.whl")
    assert from_environment([tmp_path / "site"], ["acme-ops"]) == [distribution]
    with pytest.raises(LookupError, match="absent is not installed"):
        from_environment([tmp_path / "site"], ["absent"])

    build_catalog([distribution], tmp_path / "catalog")
    package = Catalog(tmp_path / "catalog").packages["acme-ops"]
    assert package == Package("acme-ops", "2.0", ("acme",), ("acme",), ("some-client",))


def test_a_projects_version_replaces_the_shipped_one(tmp_path):
    files = {"airflow/providers/http/__init__.py": b"OLD = 1"}
    build_catalog([Distribution("apache-airflow-providers-http", "0.1", files)], tmp_path, fallback=Catalog())
    catalog = Catalog(tmp_path)
    assert catalog.packages["apache-airflow-providers-http"].version == "0.1"
    assert catalog.names("airflow.providers.http") == ("OLD",)
    assert catalog.resolve("airflow.providers.amazon.aws") is not None


def test_rebuilding_removes_only_its_own_stale_files(tmp_path):
    (tmp_path / "notes.json").write_text("{}")
    build_catalog([Distribution("first", "1", {"first.py": b""})], tmp_path)
    build_catalog([Distribution("second", "1", {"second.py": b""})], tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {"index.json", "notes.json", "second.json"}
