"""Projects that can be made at any size, each large in a way of its own."""

from __future__ import annotations

import textwrap
from dataclasses import dataclass
from pathlib import Path

HEAD = """\
from datetime import datetime

from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
from airflow.providers.standard.sensors.external_task import ExternalTaskSensor
from airflow.providers.standard.sensors.filesystem import FileSensor
from airflow.sdk import DAG, Asset, AssetAny, Label, TaskGroup, Variable, task, task_group

DAILY = {"schedule": "@daily", "start_date": datetime(2025, 1, 1), "default_args": {"retries": 1}}
WAITING = {"poke_interval": 300, "timeout": 3600}


def bash(name, command="work {{ ds }}", **more):
    return BashOperator(task_id=name, bash_command=command, **more)


@task
def step(value):
    return value


"""
ONE_DAG = """\
with DAG("large", **DAILY):
    first = last = step.override(task_id="first")("the start")
    end = EmptyOperator(task_id="end")
"""
# What to replace in a project's source. The id of each repeated task has `old_` in it.
EDITS = {
    "one change": ("the start", "another start"),
    "every task changed": ('"retries": 1', '"retries": 2'),
    "every task renamed": ("old_", "new_"),
}


@dataclass(frozen=True)
class Shape:
    """`part` is repeated for each number `n`: in a loop, or else written out with the number for `NUMBER`."""

    name: str
    count: int
    part: str
    # How many of `count` each part adds.
    per_part: int = 1
    # Source that comes ahead of the parts, and after them.
    before: str = ""
    after: str = ""
    # The parts aren't tasks of one DAG, but make DAGs of their own.
    makes_dags: bool = False
    file_for_each: bool = False
    head: str = HEAD + ONE_DAG

    def write(self, folder: Path, count: int, edit: tuple[str, str] = ("", "")) -> Path:
        (folder / "dags").mkdir(parents=True)
        (folder / "leoflow.yaml").write_text("features: [dynamic-mapping]\n")
        for name, source in self._files(count // self.per_part).items():
            (folder / "dags" / name).write_text(source.replace(*edit))
        return folder

    def _files(self, parts: int) -> dict[str, str]:
        part = textwrap.dedent(self.part)
        if self.file_for_each:
            files = {"large.py": HEAD + ONE_DAG}
            for number in range(parts):
                files[f"part_{number}.py"] = f"{HEAD}n = {number}{part}"
            return files
        if "NUMBER" in part:
            body = "".join(part.replace("NUMBER", str(number)) for number in range(parts))
        else:
            body = f"for n in range({parts}):{textwrap.indent(part, '    ')}"
        body = f"{self.before}\n{body}\n{self.after}\n"
        if not self.makes_dags:
            body = textwrap.indent(body, "    ")
        return {"large.py": self.head + body}


_LINKED_DAG = """
    with DAG(f"dag_{n}", **DAILY):
        last = f"dag_{n - 1}" if n else "large"
        wait = ExternalTaskSensor(task_id="old_wait", external_dag_id=last, external_task_id="end", **WAITING)
        start = TriggerDagRunOperator(task_id="old_start", trigger_dag_id=f"after_{n}")
        wait >> start >> bash("end", outlets=[Asset(f"table_{n}"), Asset("catalog")])
    with DAG(f"after_{n}", schedule=[Asset(f"table_{n}")], default_args={"retries": 1}):
        bash("old_report", "report")
    """
SHAPES = [
    Shape(
        "chained TaskFlow tasks",
        3000,
        """
        last = step.override(task_id=f"old_{n}")(last)
        """,
    ),
    Shape(
        "fanned TaskFlow tasks",
        3000,
        """
        step.override(task_id=f"old_{n}")(first) >> end
        """,
    ),
    Shape(
        "calls of one TaskFlow function",
        3000,
        """
        @task
        def old_again(value):
            return value

        last = old_again(last)
        """,
    ),
    Shape(
        "TaskFlow functions",
        3000,
        """
        @task
        def old_NUMBER(value, ds=None):
            return f"{value} NUMBER {ds}"

        last = old_NUMBER(last)
        """,
    ),
    Shape(
        "branching tasks",
        6000,
        """
        @task.branch(task_id=f"old_pick_{n}")
        def pick(left, right, ds=None):
            return left if ds else right

        ways = [bash(f"old_left_{n}", f"left {n}"), bash(f"old_right_{n}", f"right {n}")]
        join = EmptyOperator(task_id=f"old_join_{n}", trigger_rule="none_failed_min_one_success")
        last >> pick(ways[0].task_id, ways[1].task_id) >> ways >> join
        last = join
        """,
        per_part=4,
    ),
    Shape(
        "tasks in nested groups",
        3000,
        """
        with TaskGroup(f"old_{n}") as outer:
            with TaskGroup("middle"), TaskGroup("inner"):
                bash("extract", f"extract {n}") >> bash("load", f"load {n}")
            bash("check", f"check {n}")
        last >> outer
        last = outer
        """,
        per_part=3,
    ),
    Shape(
        "sensors",
        3000,
        """
        first >> FileSensor(task_id=f"old_{n}", filepath=f"/in/{n}", mode="reschedule", **WAITING) >> end
        """,
    ),
    Shape(
        "tasks with setups and teardowns",
        3000,
        """
        create, work = bash(f"old_create_{n}", f"create {n}"), bash(f"old_work_{n}", f"work {n}")
        last >> create >> work >> bash(f"old_drop_{n}", f"drop {n}").as_teardown(setups=create)
        last = work
        """,
        per_part=3,
    ),
    Shape(
        "`xcom_pull` templates",
        3000,
        """
        source = f"old_{n - 1}" if n else "first"
        last = last >> bash(f"old_{n}", f"work {n} {{{{ ti.xcom_pull(task_ids='{source}') }}}}")
        """,
    ),
    Shape(
        "tasks with assets",
        3000,
        """
        first >> bash(f"old_{n}", inlets=[Asset(f"table_{n}")], outlets=[Asset(f"table_{n + 1}")])
        """,
    ),
    Shape(
        "mapped tasks",
        3000,
        """
        last = step.override(task_id=f"old_{n}").expand(value=last)
        """,
    ),
    Shape(
        "groups, each inside the last",
        300,
        """
        group = TaskGroup(f"level_{n}", parent_group=group, prefix_group_id=False)
        last = last >> bash(f"old_{n}", f"work {n}", task_group=group)
        """,
        before='group = TaskGroup("top", prefix_group_id=False)',
    ),
    Shape(
        "calls of one group function",
        3000,
        """
        last = old_stage(last)
        """,
        per_part=2,
        before="old_stage = task_group(group_id='old_stage')(lambda value: step(step(value)))",
    ),
    Shape(
        "tasks after one large group",
        3000,
        """
        head = head >> bash(f"old_inside_{n}", f"inside {n}", task_group=group)
        followers.append(bash(f"old_after_{n}", f"after {n}"))
        """,
        per_part=2,
        before='group, head, followers = TaskGroup("all"), first, []',
        after="for follower in followers: group >> follower",
    ),
    Shape(
        "edges between layers of 30 tasks",
        90_000,
        """
        above, layer = layer, [bash(f"old_{n}_{place}", f"work {n} {place}") for place in range(30)]
        for one in above:
            one >> layer
        """,
        per_part=900,
        before="layer = [first]",
    ),
    Shape(
        "labelled alternatives of one branch",
        3000,
        """
        pick >> Label(f"if {n}") >> bash(f"old_{n}", f"work {n}") >> end
        """,
        before="pick = task.branch(task_id='pick')(lambda params: params['way'])()",
    ),
    Shape(
        "results that one task collects",
        3000,
        """
        results.append(step.override(task_id=f"old_{n}")(n))
        """,
        before="results = []",
        after="step.override(task_id='collect')(results)",
    ),
    Shape(
        "tasks with a warning each",
        3000,
        """
        bash("old_NUMBER", "work {{ ti.xcom_pull(task_ids='first') }} NUMBER")
        FileSensor(task_id="old_wait_NUMBER", filepath="/in/NUMBER") >> end
        """,
        per_part=2,
    ),
    Shape(
        "tasks with mistakes",
        3000,
        """
        with TaskGroup("old_NUMBER") as group:
            first >> group
            late = bash("late", "work {{ ti.xcom_pull(task_ids='no_NUMBER') }}")
        @task(task_id="old_read_NUMBER", default_args={"retrys": 2})
        def read(ti):
            ti.xcom_push("rows", ti.xcom_pull(key="columns"))

        pick >> late >> read()
        """,
        per_part=2,
        before="pick = task.branch(task_id='pick')(lambda: 'late')()",
    ),
    Shape(
        "tasks from one table of settings",
        3000,
        """
        name = f"old_{n}"
        table[name] = {"path": f"/in/{n}", "days": [n]}
        if name in table and len(table) > len(made) and table.get(name):
            made.append(read.override(task_id=name)(path_of(table, name)))
            first >> made[-1] >> first.operator.dag.get_task("end")
        """,
        before="table, made, path_of = {}, [], lambda table, name: table[name]['path']\n"
        "read = task(task_id='read')(lambda path: table[path])",
    ),
    Shape(
        "tasks with run-time values",
        3000,
        """
        settings = {"n": str(n), "token": Variable.get("token")}
        bash(f"old_{n}", f"work {Variable.get(f'bucket_{n}').strip()}", env=settings)
        """,
    ),
    Shape(
        "assets that one DAG waits for",
        3000,
        """
        tables.append(Asset(f"old_table_{n}"))
        """,
        before="tables = []",
        after="with DAG('waits', schedule=AssetAny(*tables)): bash('report', outlets=tables[:1])",
        makes_dags=True,
    ),
    Shape("linked DAGs in one file", 1000, _LINKED_DAG, per_part=2, makes_dags=True),
    Shape("files of linked DAGs", 300, _LINKED_DAG, makes_dags=True, file_for_each=True),
]
TO_REWRITE = Shape(
    "calls to rewrite",
    2000,
    """
    def work_NUMBER(execution_date, **context):
        return context["ds"], execution_date

    last = last >> PythonOperator(task_id="a_NUMBER", python_callable=work_NUMBER, provide_context=True)
    last = last >> DummyOperator(task_id="b_NUMBER", task_concurrency=1)
    """,
    per_part=2,
    head="""\
from datetime import datetime

from airflow import DAG
from airflow.operators.dummy import DummyOperator
from airflow.operators.python_operator import PythonOperator

with DAG("large", schedule_interval="@daily", start_date=datetime(2025, 1, 1), catchup=False):
    last = DummyOperator(task_id="first")
""",
)
BY_NAME = {shape.name: shape for shape in [*SHAPES, TO_REWRITE]}
