"""The conditions under which a constructor raises: read from its source, and judged on known values."""

import textwrap

import pytest

from compiling import compile_paths
from leoflow_compiler.catalog import Catalog
from leoflow_compiler.tools.catalog_builder import Distribution, build_catalog
from sources import write_files

PACKAGE = b"""
import enum
import vendor
from airflow.providers.standard.operators.python import PythonOperator
from airflow.sdk import BaseHook, BaseNotifier, BaseOperator

class Level(str, enum.Enum):
    LOW = "low"
    HIGH = "high"

def check_columns(columns):
    for column in columns:
        if not isinstance(column, str):
            raise TypeError("not a name")

class Load(BaseOperator):
    MODES = ("append", "replace")

    def __init__(self, table="t", query=None, path=None, mode="append", size=1, level="low", columns=(), **kwargs):
        super().__init__(**kwargs)
        if query and path:
            raise ValueError("only one")
        if not table:
            raise ValueError("empty")
        if not 0 < size <= 10:
            raise ValueError("out of range")
        self.level = Level(level)
        self.mode = mode
        self.check_mode()
        check_columns(columns)

    def check_mode(self):
        if self.mode not in self.MODES:
            raise ValueError("no such mode")

class Tolerant(BaseOperator):
    def __init__(self, size=1, names=None, **kwargs):
        super().__init__(**kwargs)
        try:
            self.size = int(size)
        except ValueError:
            self.size = 1
        names = list(names or [])
        names.append("own")
        if not names:
            raise ValueError("never")

CODECS = {"gzip": vendor.load("gzip")}

class Logged(BaseOperator):
    def __init__(self, codec="gzip", **kwargs):
        super().__init__(**kwargs)
        self.codec = codec
        self.log.info("made")
        if self.codec not in CODECS:
            raise ValueError("no such codec")

class Nested(BaseOperator):
    def __init__(self, size=1, **kwargs):
        super().__init__(**kwargs)
        def check():
            if size < 0:
                raise ValueError("negative")
        check()

class Call(PythonOperator):
    def __init__(self, action, **kwargs):
        super().__init__(python_callable=action, **kwargs)

class AcmeHook(BaseHook):
    def __init__(self, acme_conn_id="acme"):
        super().__init__()

class OpenHook(BaseHook):
    def __init__(self, **options):
        self.options = options

class AcmeNotifier(BaseNotifier):
    def __init__(self, text, **kwargs):
        super().__init__()
"""
IMPORTS = """\
from acme import AcmeHook, AcmeNotifier, Call, Load, Logged, Nested, OpenHook, Tolerant
from airflow.providers.amazon.aws.sensors.glacier import GlacierJobOperationSensor
from airflow.providers.http.hooks.http import HttpHook
from airflow.providers.postgres.hooks.postgres import PostgresHook
from airflow.providers.slack.notifications.slack import SlackNotifier
from airflow.providers.standard.operators.hitl import HITLOperator
from airflow.providers.standard.operators.python import PythonOperator
from airflow.sdk import DAG, Variable
with DAG("d"):
"""


@pytest.fixture(scope="module")
def errors(tmp_path_factory):
    """Compiles statements inside a DAG, in a project whose own catalog holds `acme`."""
    root = write_files(tmp_path_factory.mktemp("project"), {"leoflow.yaml": "ignore: [undeclared-provider]"})
    (root / "leoflow-catalog").mkdir()
    acme = Distribution("acme", "1.0", {"acme/__init__.py": PACKAGE})
    assert build_catalog([acme], root / "leoflow-catalog", fallback=Catalog()) == []

    def compile_body(body):
        file = root / "dag.py"
        file.write_text(IMPORTS + textwrap.indent(textwrap.dedent(body), "    ") + "\n")
        (result,) = compile_paths([file]).files
        return [found for found in result.diagnostics if found.severity == "error"]

    return compile_body


@pytest.mark.parametrize(
    ("call", "named"),
    [
        ("Load(task_id='t', query='q', path='p')", "`path`"),
        ("Load(task_id='t', table='')", "`table`"),
        ("Load(task_id='t', size=11)", "`size`"),
        ("Load(task_id='t', size='3')", "`size`"),
        ("Load(task_id='t', mode='apend')", "`mode`"),
        ("Load(task_id='t', level='medium')", "`level`"),
        ("Load(task_id='t', columns=['a', 1])", "`columns`"),
        ("Load(task_id='t', default_args={'size': 0})", "`size`"),
        ("Load(task_id='t', size=0, table=Variable.get('table'))", "`size`"),
        ("Logged(task_id='t', codec='zip')", "`codec`"),
        ("HITLOperator(task_id='t', subject='s', options=[])", "`options`"),
        ("Nested(task_id='t', size=-1)", "`size`"),
        ("Call(task_id='t', action='text')", "`action`"),
        ("PythonOperator(task_id='t', python_callable=None)", "`python_callable`"),
    ],
)
def test_a_refused_argument_is_named_at_its_line(errors, call, named):
    (error,) = errors(call)
    assert (error.rule, error.line) == ("invalid-argument", IMPORTS.count("\n") + 1)
    assert named in error.message


@pytest.mark.parametrize(
    "call",
    [
        "Load(task_id='t', query='q', mode='replace', size=10, level='high', columns=['a'])",
        "Tolerant(task_id='t', size='many', names=[])",
        "Logged(task_id='t', codec='gzip')",
        "PythonOperator(task_id='t', python_callable=lambda: 1, templates_exts=3)",
        "GlacierJobOperationSensor(task_id='t', vault_name='v', job_id='j', mode='other')",
        "Nested(task_id='t', size=0)",
        "Call(task_id='t', action=lambda: 1)",
        "AcmeHook(acme_conn_id='a'); OpenHook(anything=1); AcmeNotifier(text='a', anything=1)",
        "PostgresHook(anything=1)",
    ],
)
def test_what_the_constructor_takes_is_taken(errors, call):
    assert errors(call) == []


@pytest.mark.parametrize(
    "arguments",
    [
        "mode=Variable.get('mode')",
        "size=Variable.get('size', deserialize_json=True)",
        "query='q', path=Variable.get('path')",
        "columns=['a', Variable.get('column')]",
    ],
)
def test_an_unknown_value_is_not_judged(errors, arguments):
    assert errors(f"Load(task_id='t', {arguments})") == []


def test_a_subclass_may_replace_the_check(errors):
    body = """
        class Mine(Load):
            MODES = ("merge",)
        Mine(task_id="t", mode="merge")
    """
    assert errors(body) == []


def test_a_file_may_catch_the_exception(errors):
    body = """
        try:
            Load(task_id="t", size=0)
        except ValueError:
            Load(task_id="other")
    """
    assert errors(body) == []


@pytest.mark.parametrize(
    ("call", "meant"),
    [
        ("AcmeHook(acme_con_id='a')", "acme_conn_id"),
        ("SlackNotifier(text='failed', chanel='#data')", "channel"),
        ("HttpHook(http_con_id='api')", "http_conn_id"),
    ],
)
def test_hooks_and_notifiers_get_their_keywords_checked(errors, call, meant):
    (error,) = errors(call)
    assert error.rule == "unknown-argument"
    assert meant in error.help
