"""Which of the project's code each task reaches."""

import ast
import pickle
import subprocess
import sys
import textwrap

import pytest

FILES = {
    "dag.py": """
        import functools
        import tenacity
        import lib.text
        from airflow.providers.standard.operators.python import PythonOperator
        from airflow.sdk import DAG, BaseOperator, task
        from lib import helpers

        def unrelated(): ...
        def inner(): ...
        def alert(context): helpers.clean()
        def plain(): return inner()
        def by_module(): return lib.text.upper()
        def whole_module(): return getattr(helpers, "clean")()
        def dynamic(): return globals()["inner"]()
        def lazy():
            from late.loader import load
            load()
        HANDLERS = {"a": [inner]}
        def by_table(): HANDLERS["a"][0]()
        def factory(step):
            def run(): step()
            return run
        def logged(function):
            @functools.wraps(function)
            def wrapper(): return function()
            return wrapper
        @logged
        def wrapped(): ...
        @tenacity.retry()
        def retried(): inner()
        class Base(BaseOperator):
            def prepare(self): inner()
        class Own(Base):
            def execute(self, context): self.prepare()

        with DAG("d", on_failure_callback=alert):
            for one in (plain, by_module, whole_module, dynamic, lazy, by_table, wrapped):
                PythonOperator(task_id=one.__name__, python_callable=one)
            PythonOperator(task_id="retried", python_callable=retried)
            PythonOperator(task_id="closure", python_callable=factory(inner))
            PythonOperator(task_id="other_closure", python_callable=factory(unrelated))
            PythonOperator(task_id="partial", python_callable=functools.partial(plain))
            pair = (lambda: inner(), lambda: unrelated())
            PythonOperator(task_id="first_lambda", python_callable=pair[0])
            own = Own(task_id="own")
            @task
            def neighbour(): return own.task_id
            neighbour()
    """,
    "lib/__init__.py": "",
    "lib/helpers.py": "def clean(): ...\ndef spare(): ...",
    "lib/text.py": "def upper(): ...\ndef lower(): ...",
    "late/__init__.py": "",
    "late/loader.py": "from .sql import query\nTABLE = 't'\ndef load(): query(TABLE)\ndef spare(): ...",
    "late/sql.py": "def query(table): ...\ndef spare(): ...",
}
EVALUATE = """
import pickle, sys
from leoflow_compiler.loading.evaluate.evaluator import Evaluator
from leoflow_compiler.loading.outcome import Job
root = sys.argv[1]
pickle.dump(Evaluator().evaluate(Job(f"{root}/dag.py", root, (root,))), sys.stdout.buffer)
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    root = tmp_path_factory.mktemp("project")
    for name, text in FILES.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(textwrap.dedent(text))
    done = subprocess.run([sys.executable, "-c", EVALUATE, root], capture_output=True, check=True)
    (dag,) = pickle.loads(done.stdout).dags
    return dag


def names(pieces):
    return {piece.name or f"{piece.kind} of {piece.source.path.rpartition('/')[2]}" for piece in pieces}


@pytest.mark.parametrize(
    ("task_id", "expected"),
    [
        ("plain", {"plain", "inner"}),
        ("by_module", {"by_module", "upper"}),
        ("whole_module", {"whole_module", "module of helpers.py"}),
        ("by_table", {"by_table", "inner"}),
        ("wrapped", {"logged", "logged.wrapper", "wrapped"}),
        ("retried", {"retried", "inner"}),
        ("closure", {"factory.run", "inner"}),
        ("other_closure", {"factory.run", "unrelated"}),
        ("partial", {"plain", "inner"}),
        ("first_lambda", {"<lambda>", "inner"}),
        ("own", {"Own", "Own.execute", "Base", "Base.prepare", "inner"}),
        ("neighbour", {"neighbour"}),
        (
            "lazy",
            {"lazy", "load", "query", *(f"top level of {name}.py" for name in ("__init__", "loader", "sql"))},
        ),
    ],
)
def test_a_task_reaches_what_it_uses_and_nothing_else(built, task_id, expected):
    assert names(built.tasks[task_id].code.pieces) == expected


def test_code_that_cannot_be_traced_reaches_its_whole_module(built):
    assert "module of dag.py" in names(built.tasks["dynamic"].code.pieces)


def test_a_dag_reaches_its_callbacks(built):
    assert [(entry.argument, entry.piece.name) for entry in built.code.entries] == [
        ("on_failure_callback", "alert")
    ]
    assert names(built.code.pieces) == {"alert", "clean"}


def test_a_call_leads_to_the_function_that_it_names(built):
    reach = built.tasks["by_module"].code
    (entry,) = reach.entries
    (call,) = [node for node in entry.piece.walk() if isinstance(node, ast.Call)]
    assert names(reach.named_by(entry.piece, call.func)) == {"upper"}
