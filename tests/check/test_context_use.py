"""What each task's code takes from the context."""

import pickle
import subprocess
import sys

import pytest

from leoflow_compiler.analysis.context_use import context_use, dag_context_use
from sources import write_files

FILES = {
    "dag.py": """
        import functools
        from airflow.providers.standard.operators.python import PythonOperator
        from airflow.sdk import DAG, BaseOperator, get_current_context, task
        import lib

        def named(ds, ti, size=1): ti.xcom_push("a", 1)
        def spread(**kwargs): return kwargs["ds"], kwargs.get("ts"), kwargs["task_instance"].task.dag.tags
        def fetched():
            found = get_current_context()
            run = found["dag_run"]
            return run.conf
        def handed(**context): lib.day(context), lib.stamp(**context), lib.push(instance=context["ti"])
        def kept(**context): lib.Report(context).send()
        def reassigned(**context):
            context = {"ds": 1}
            return context["ds"]
        def nested(**context):
            def inner(values): return values["ds"], context["ts"]
            return inner(context)
        def written(**context):
            context["day"] = 1
            return context["day"], "{run_id}".format(**context)
        def logged(function):
            @functools.wraps(function)
            def wrapper(*args, **kwargs): return function(*args, **kwargs)
            return wrapper
        @logged
        def wrapped(ds): ...
        KEY = "ds"
        def constant(**context): return context[KEY]
        class Base(BaseOperator):
            def pre_execute(self, context): self.instance = context["ti"]
        class Derived(Base):
            def execute(self, context): return self.instance.try_number
        @task.run_if(lambda found: found["run_id"])
        @task
        def conditional(): ...
        def supplied(first, ds, task, ts): return task.upper()
        def alert(channel, context): return context["exception"]
        class Own(BaseOperator):
            def execute(self, ctx): return self.load(ctx["params"]), self.xcom_push
            def load(self, values): return values["size"]

        with DAG("d", on_failure_callback=lambda c: c["reason"]):
            for one in (named, spread, fetched, handed, kept, reassigned, nested, written, wrapped):
                PythonOperator(task_id=one.__name__, python_callable=one)
            PythonOperator(
                task_id="supplied", python_callable=supplied, op_args=[1], op_kwargs={"ds": 1, "task": "a"}
            )
            PythonOperator(task_id="constant", python_callable=constant)
            Derived(task_id="derived") >> conditional()
            Own(task_id="own", on_failure_callback=[functools.partial(alert, "ops")])
    """,
    "lib.py": """
        def day(values): return values["ds"]
        def stamp(ts, **rest): return rest["run_id"]
        def push(instance): instance.xcom_push("a", 1)
        class Report:
            def __init__(self, context): self.values = context
            def send(self): return self.values["ds"]
    """,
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
    root = write_files(tmp_path_factory.mktemp("project"), FILES)
    done = subprocess.run([sys.executable, "-c", EVALUATE, root], capture_output=True, check=True)
    (dag,) = pickle.loads(done.stdout).dags
    return dag


@pytest.mark.parametrize(
    ("task_id", "keys", "members"),
    [
        ("named", "ds size ti", "ti.xcom_push"),
        ("spread", "ds task_instance ts", "dag.tags task.dag ti.task"),
        ("fetched", "dag_run", "dag_run.conf"),
        ("handed", "ds run_id ti ts", "ti.xcom_push"),
        ("kept", "ds", ""),
        ("reassigned", "", ""),
        ("nested", "ds ts", ""),
        ("written", "run_id", ""),
        ("wrapped", "ds", ""),
        ("constant", "ds", ""),
        ("derived", "ti", "task.instance ti.try_number"),
        ("conditional", "run_id", ""),
        ("supplied", "ts", ""),
        ("own", "exception params", "params.size task.load task.xcom_push"),
    ],
)
def test_the_context_is_followed(built, task_id, keys, members):
    use = context_use(built, built.dag.tasks_by_id[task_id])
    assert sorted(read.key for read in use.keys) == keys.split()
    assert sorted(f"{one.owner.name}.{one.name}" for one in use.members) == members.split()


def test_a_read_in_a_dags_callback_has_its_place(built):
    (read,) = dag_context_use(built).keys
    line = read.piece.source.text.split("\n")[read.span.line - 1]
    assert line[read.span.column - 1 : read.span.end_column - 1] == '"reason"'
