"""Which edits move a DAG's artifact, and which don't."""

import json
import textwrap

import pytest

from compiling import compile_paths
from leoflow_artifact.document import from_document

HEAD = """
import functools, os, re, enum, dataclasses, collections, configparser
from pathlib import Path
from airflow.sdk import DAG, BaseOperator, task
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.python import PythonOperator
HERE = Path(__file__).parent
"""
TAIL = "\nwith DAG('d'):\n    PythonOperator(task_id='t', python_callable=run)\n"
BASH = "\nwith DAG('d'):\n    BashOperator(task_id='t', bash_command={})\n"
LATE = "def run():\n    from late import get\n    return get()"
READS_Q = "def read(name): return (HERE / 'q' / name).read_text()\ndef run(): return read('a.sql')"
PLUGIN = "def f(): return {}\ndef g(): return {}\nclass P:\n    name = 'acme'\n    macros = [f, g]"
USES_X = "\ndef run(): return X"

# In each, `@@` is `one` before the edit and `two` after it. Text alone is the DAG file.
MOVES = {
    "default": "V = '@@'\ndef run(x=V): return x",
    "class attribute": "class C: a = 1\nC.a = '@@'\ndef run(): return C.a",
    "instance": "class C:\n    def __init__(self, a): self.a = a\nX = C('@@')" + USES_X,
    "slots": "@dataclasses.dataclass(slots=True)\nclass C: a: str\nX = C('@@')" + USES_X,
    "enum": "class E(enum.Enum): one = 1; two = 2\nX = E.@@" + USES_X,
    "named tuple": "X = collections.namedtuple('P', 'a')('@@')" + USES_X,
    "pattern": f"X = re.compile('{'a' * 300}@@')" + USES_X,
    "partial": "X = functools.partial(print, '@@')" + USES_X,
    "cached helper": "@functools.cache\ndef X(): return '@@'" + USES_X,
    "circular": "X = ['@@']\nX.append(X)" + USES_X,
    "swapped": "def m(n): return lambda: n\nA, B = sorted([m('@@'), m('p')], key=lambda f: f())\n"
    "def run(): return A(), B()",
    "library import": "from acme import @@ as X" + USES_X,
    "standard import": "from os.path import join as one, split as two\nX = @@" + USES_X,
    "run-time value": "X = os.getenv('A', '@@')" + USES_X,
    "handed function": "import acme\ndef f(): return '@@'\nX = acme.Client(on_error=f)" + USES_X,
    "later call": "import acme\nX = acme.Client()\nX.set_region('@@')" + USES_X,
    "later part": "import acme\nX = acme.Pod()\nX.@@.size = 1" + USES_X,
    "later item": "import acme\nL = []\nX = acme.Pod(parts=L)\nL.append('@@')" + USES_X,
    "listed function": "import acme\ndef f(): return '@@'\nX = acme.Client(hooks=[f])" + USES_X,
    "globals": "Y = '@@'\ndef run(): return globals()['Y']",
    "process setting": "os.environ['MODE'] = '@@'\ndef run(): ...",
    "late constant": {"dag.py": LATE, "late.py": "if True:\n    T = '@@'\ndef get(): return T"},
    "late import": {"dag.py": LATE, "late.py": "from acme import @@ as f\ndef get(): return f()"},
    "opened": {"dag.py": "def run(): return (HERE / 'sql' / 'q.sql').read_text()", "sql/q.sql": "@@"},
    "opened by name": {"dag.py": "def run(ds): return open(f'{HERE}/sql/{ds}.sql')", "sql/q.sql": "@@"},
    "parser": {"dag.py": "X = configparser.ConfigParser()\nX.read(HERE / 'a.ini')" + USES_X, "a.ini": "[@@]"},
    "script": {"dag.py": BASH.format("f'python {HERE}/bin/job.py'"), "bin/job.py": "print('@@')"},
    "script's import": {
        "dag.py": BASH.format("'python $HOME/bin/job.py'"),
        "bin/job.py": "import b",
        "bin/b.py": "@@",
    },
    "script's script": {"dag.py": BASH.format("'sh bin/a.sh '"), "bin/a.sh": ". bin/b.sh", "bin/b.sh": "@@"},
    "module of a command": {"dag.py": BASH.format("'python -m jobs.a'"), "jobs/a.py": "print('@@')"},
    "folder of a command": {"dag.py": BASH.format("'cd reports && make'"), "reports/in/a": "@@"},
    "dbt": {"dag.py": BASH.format("'dbt run'"), "shop/dbt_project.yml": "", "shop/models/a.sql": "@@"},
    "dbt at the root": {
        "dag.py": BASH.format("'dbt run'"),
        "dbt_project.yml": "model-paths: [shop/sql]",
        "shop/sql/a.sql": "@@",
    },
    "odd ending": {"dag.py": "def run(): return (HERE / 'q' / 'a.rq').read_text()", "q/a.rq": "@@"},
    "no ending": {"dag.py": "def run(): return open(os.path.join(HERE, 'ALLOWED'))", "ALLOWED": "@@"},
    "pattern of files": {"dag.py": "def run(): return list(HERE.glob('q/**/*.rq'))", "q/b/a.rq": "@@"},
    "listed folder": {"dag.py": "D = HERE / 'q'\ndef run(): return list(D.iterdir())", "q/a": "@@"},
    "helper's folder": {"dag.py": READS_Q, "q/a.sql": "@@"},
    "computed import": {"dag.py": "def run(n): return __import__(f'jobs.{n}')", "jobs/a.py": "@@ = 1"},
    "unknown import": {"dag.py": "def run(n): return __import__(n)", "other.py": "@@ = 1"},
    "plugin's macro": {
        "dag.py": BASH.format("'{{ macros.acme.f() }}'"),
        "plugins/p.py": PLUGIN.format("'@@'", 1),
    },
    "subclass": "class B: ...\nclass A(B): x = '@@'\ndef run(): return B.__subclasses__()",
    "docstring that is read": "def run():\n    '@@'\n    return run.__doc__",
    "computed include": {"dag.py": BASH.format("'{% include params.f %}'"), "parts/a.sh": "@@"},
    "constructor's file": {
        "dag.py": "class Op(BaseOperator):\n    def __init__(self, name, **k):\n"
        "        super().__init__(**k)\n        self.text = (HERE / name).read_text()\n"
        "with DAG('d'): Op(task_id='t', name='query')",
        "query": "@@",
    },
    "callback": "def alert(c): print('@@')\nwith DAG('d', on_failure_callback=alert): ...",
    "deadline": "from airflow.sdk import AsyncCallback, DeadlineAlert, DeadlineReference as R\n"
    "from datetime import timedelta\nasync def late(): print('@@')\n"
    "with DAG('d', deadline=DeadlineAlert(R.DAGRUN_QUEUED_AT, timedelta(1), AsyncCallback(late))): ...",
}
STAYS = {
    "file that isn't picked": {"dag.py": READS_Q, "q/a.sql": "", "q/b.sql": "@@"},
    "dbt's comments and output": {
        "dag.py": BASH.format("'dbt run'"),
        "shop/dbt_project.yml": "name: a # @@",
        "shop/target/a.sql": "@@",
        "shop/README.md": "@@",
        "shop/warehouse.p8": "@@",
        "shop/profiles.yml": "password: correct-horse-@@",
    },
    "other macro": {
        "dag.py": BASH.format("'{{ macros.acme.f() }}'"),
        "plugins/p.py": PLUGIN.format(1, "'@@'"),
    },
    "other package": {
        "dag.py": "def run(n): return __import__(f'jobs.{n}')",
        "jobs/a.py": "",
        "b.py": "@@ = 1",
    },
    "comment": "def run():\n    '''@@'''\n    return 1  # @@",
    "unrelated function": "def other(): return '@@'\ndef run(): return 1",
    "unrelated constant": "Y = '@@'\nX = 1" + USES_X,
    "unrelated late function": {"dag.py": LATE, "late.py": "def other(): return '@@'\ndef get(): return 1"},
    "unrelated file": {"dag.py": "def run(): return open(HERE / 'a.sql')", "a.sql": "a", "b.sql": "@@"},
    "a loop's last value": "for v in ('a', '@@'):\n    if v == 'a':\n        def run(x=v): return x",
    "logging": "import structlog\nX = structlog.get_logger()\nX.info('@@')" + USES_X,
    "pin": {
        "dag.py": "X = os.environ['KEY']" + USES_X,
        "leoflow.yaml": "compile: {env_file: pins}",
        "pins": "KEY=secret-@@",
    },
    "secret in a data file": {
        "dag.py": "import json\nX = json.loads((HERE / 'c.json').read_text())" + USES_X,
        "c.json": '{"host": "db", "password": "hunter-@@-x9"}',
    },
    "env file": {"dag.py": "X = (HERE / '.env').read_text()" + USES_X, ".env": "A=secret-@@"},
    "version": {
        "dag.py": "import pandas\ndef run(): return pandas",
        "leoflow.yaml": "requirements: requirements.txt",
        "requirements.txt": "pandas==1+@@\n@@-package",
    },
}
OTHERS = {
    "packages": {
        "dag.py": "import pandas\n" + LATE,
        "late.py": "from google.cloud import storage\ndef get(): ...",
        "leoflow.yaml": "dependencies: [pandas==2, redis, google-cloud-storage>1, google-cloud-bigquery]",
    },
    "lines": BASH.format("'a\\nb\\n'"),
    "cron partitions": "from airflow.sdk import CronPartitionTimetable as T\n"
    "with DAG('d', schedule=T('0 * * * *', timezone='UTC', run_offset=-1)): ...",
    "asset partitions": "from airflow.sdk import Asset, PartitionedAssetTimetable as T, StartOfDayMapper as M\n"
    "a = Asset('a')\nwith DAG('d', schedule=T(assets=a, partition_mapper_config={a: M()})): ...",
    "trigger": "from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator as T\n"
    "class Own(T): ...\nwith DAG('d'): Own(task_id='t', trigger_dag_id='d')",
}


@pytest.fixture(scope="module")
def texts(tmp_path_factory):
    """The artifacts by case and word."""
    root = tmp_path_factory.mktemp("edits")
    keys = {}
    for name, case in (MOVES | STAYS | OTHERS).items():
        files = {"leoflow.yaml": "{}", **({"dag.py": case} if isinstance(case, str) else case)}
        files["dag.py"] = HEAD + files["dag.py"] + ("" if "DAG(" in files["dag.py"] else TAIL)
        for word in ("one",) if name in OTHERS else ("one", "two"):
            folder = root / str(len(keys))
            keys[str(folder / "dag.py")] = name, word
            for path, text in files.items():
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                (folder / path).write_text(textwrap.dedent(text).replace("@@", word))
    compilation = compile_paths(list(keys))
    assert [
        (keys.get(one.file), one.message) for one in compilation.diagnostics if one.severity == "error"
    ] == []
    return {keys[artifact.file]: artifact.text for artifact in compilation.artifacts}


def model(texts, name):
    return from_document(json.loads(texts[name, "one"]))


@pytest.mark.parametrize("name", MOVES)
def test_an_edit_that_may_change_behaviour_moves_it(texts, name):
    assert texts[name, "one"] != texts[name, "two"]


@pytest.mark.parametrize("name", STAYS)
def test_any_other_edit_leaves_it(texts, name):
    assert "fingerprint" in texts[name, "one"]
    assert texts[name, "one"] == texts[name, "two"]


def test_a_fingerprint_is_the_same_in_every_version_of_python(texts):
    assert model(texts, "enum").tasks[0].fingerprint == "7ce5bb31a57b1aba18635fc6815b34b3"


def test_dependencies_name_only_what_is_used(texts):
    assert model(texts, "packages").dependencies == ("google-cloud-storage", "pandas")


def test_text_is_written_as_lines_and_read_as_text(texts):
    assert json.loads(texts["lines", "one"])["tasks"][0]["args"] == {
        "bash_command": {"$lines": ["a", "b", ""]}
    }
    assert model(texts, "lines").tasks[0].args == {"bash_command": "a\nb\n"}


def test_a_deadline_is_data(texts):
    (deadline,) = model(texts, "deadline").deadlines
    assert deadline.reference["$object"]["class"] == "airflow.sdk.definitions.deadline.DagRunQueuedAtDeadline"
    assert deadline.interval == {"$timedelta": 86400}
    function = {"$function": {"module": "dag", "qualname": "late"}}
    assert deadline.callback["$object"]["state"] == {"callback_callable": function}


def test_partition_timetables_are_data(texts):
    cron = model(texts, "cron partitions").schedule
    assert (cron.partitioned, cron.expression, cron.args) == ("cron", "0 * * * *", {"run_offset": -1})
    dag = model(texts, "asset partitions")
    ((asset, mapper),) = dag.schedule.args["partition_mapper_config"]
    assert asset == dag.schedule.assets
    assert mapper["$object"]["class"].endswith(".StartOfDayMapper")
    assert [(one.kind, one.direction, one.name) for one in dag.dag_dependencies] == [
        ("asset", "upstream", "a")
    ]


def test_a_subclass_of_the_trigger_is_a_dependency(texts):
    (found,) = model(texts, "trigger").dag_dependencies
    assert (found.kind, found.direction, found.name, found.task_id) == ("trigger", "downstream", "d", "t")
