"""`fix` sees the files with STAGE unset. What they build with STAGE=prod must stay the same."""

import textwrap

import pytest

from leoflow_compiler.pipeline.run import compile_paths
from leoflow_compiler.project.config.model import Options
from leoflow_compiler.tools.fix.files import write
from leoflow_compiler.tools.fix.run import fix_paths

HEAD = """\
import os
from functools import partial
from airflow.sdk import DAG, BaseOperator, TaskGroup
from airflow.providers.standard.operators.empty import EmptyOperator
PROD = os.getenv("STAGE") == "prod"
"""
IMPORTS = {
    "PostgresOperator": "from airflow.providers.postgres.operators.postgres import PostgresOperator\n",
    "SnowflakeOperator": "from airflow.providers.snowflake.operators.snowflake import SnowflakeOperator\n",
    "DummyOperator": "from airflow.operators.dummy import DummyOperator\n",
    "days_ago": "from airflow.utils.dates import days_ago\n",
}
HELPERS = {
    "shared_step": """
        def step(dag):
            PostgresOperator(task_id="a", sql="x", dag=dag)
    """,
    "fixed_defaults": 'ARGS = {"postgres_conn_id": "dwh"}',
    "changed_defaults": "ARGS = {}",
    "changer": """
        import changed_defaults
        if PROD:
            changed_defaults.ARGS["postgres_conn_id"] = "prod"
    """,
    "only_in_prod": """
        def step():
            DummyOperator(task_id="a")
    """,
}
# Words of the list's entry, or None where everything is rewritten; and the source. ID is the DAG's id.
CASES = {
    "unpacked in a branch": (
        "`**` may give it",
        """
        with DAG(ID):
            PostgresOperator(task_id="a", sql="x", postgres_conn_id="dev")
            if PROD:
                common = {"postgres_conn_id": "prod"}
                PostgresOperator(task_id="b", sql="x", **common)
        """,
    ),
    "unpacked, with no argument that changes": (
        None,
        """
        common = {"retries": 3} if PROD else {}
        with DAG(ID):
            PostgresOperator(task_id="b", sql="x", postgres_conn_id="db", **common)
        """,
    ),
    "chosen default_args": (
        "`default_args` may give it `postgres_conn_id`",
        """
        args = {"postgres_conn_id": "prod"} if PROD else {}
        with DAG(ID, default_args=args):
            PostgresOperator(task_id="a", sql="x")
        """,
    ),
    "updated default_args": (
        "`default_args` may give it `warehouse`",
        """
        args = {"role": "dev"}
        if PROD:
            args.update(role="prod")
        with DAG(ID), TaskGroup("g", default_args=args):
            SnowflakeOperator(task_id="a", sql="x", snowflake_conn_id="sf")
        """,
    ),
    "default_args of another DAG": (
        None,
        """
        with DAG(ID, default_args={"postgres_conn_id": "dwh"}):
            PostgresOperator(task_id="a", sql="x")
        if PROD:
            with DAG(ID + "_prod"):
                PostgresOperator(task_id="a", sql="x")
        """,
    ),
    "imported default_args": (
        None,
        """
        from fixed_defaults import ARGS
        with DAG(ID, default_args=ARGS):
            PostgresOperator(task_id="a", sql="x")
        """,
    ),
    "default_args that another file changes": (
        "`default_args` may give it",
        """
        import changer
        from changed_defaults import ARGS
        with DAG(ID, default_args=ARGS):
            PostgresOperator(task_id="a", sql="x")
        """,
    ),
    "shared helper": (
        "`default_args` may give it",
        """
        from shared_step import step
        first = DAG(ID)
        step(first)
        if PROD:
            second = DAG(ID + "_prod", default_args={"postgres_conn_id": "prod"})
            step(second)
        """,
    ),
    "mapped over the connection": (
        "its mapping may give it",
        """
        with DAG(ID):
            def never_run():
                PostgresOperator.partial(task_id="a", sql="x").expand(postgres_conn_id=["a", "b"])
        """,
    ),
    "both spellings": (
        "`**` may also give `schedule`",
        """
        more = {"schedule": "@hourly"} if PROD else {}
        dag = DAG(ID, schedule_interval="@daily", catchup=False, **more)
        """,
    ),
    "dropped argument with an effect": (
        "runs code",
        """
        names = ["a", "b"]
        with DAG(ID):
            if PROD:
                EmptyOperator(task_id="first", provide_context=names.pop())
            EmptyOperator(task_id=names[-1])
        """,
    ),
    "chosen callee": (
        "what receives it isn't certain",
        """
        def in_prod(task_id, task_concurrency):
            EmptyOperator(task_id=task_id, retries=task_concurrency)
        make = in_prod if PROD else EmptyOperator
        with DAG(ID):
            make(task_id="a", task_concurrency=2)
        """,
    ),
    "partial": (
        "no argument `schedule_interval`",
        """
        make = partial(DAG, schedule_interval=None) if PROD else DAG
        dag = make(ID)
        """,
    ),
    "subclass in a branch": (
        "no argument `task_concurrency`",
        """
        class Mine(BaseOperator):
            pass
        with DAG(ID):
            if PROD:
                Mine(task_id="a", task_concurrency=2)
        """,
    ),
    "key in a branch": (
        "it is a key of a dict",
        """
        more = {"concurrency": 2} if PROD else {}
        dag = DAG(ID, **more)
        """,
    ),
    "compared trigger rule": (
        "no trigger rule `none_failed_or_skipped`",
        """
        RULE = "none_failed_or_skipped"
        with DAG(ID):
            if PROD:
                EmptyOperator(task_id=RULE, trigger_rule=RULE)
        """,
    ),
    "trigger rule in variables": (
        None,
        """
        RULE = "none_failed_or_skipped"
        args = {"trigger_rule": RULE if PROD else "dummy"}
        with DAG(ID, default_args=args):
            EmptyOperator(task_id="a")
        """,
    ),
    "looked up by name": (
        None,
        """
        with DAG(ID):
            if PROD:
                globals()["DummyOperator"](task_id="a")
        """,
    ),
    "looked up after a star": (
        "code looks names up",
        """
        from airflow.operators.dummy import *
        with DAG(ID):
            if PROD:
                globals()["Dummy" + "Operator"](task_id="a")
        """,
    ),
    "old name inside copied text": (
        "in the arguments of another",
        """
        with DAG(ID):
            def never_run():
                SnowflakeOperator(task_id="a", sql="x", schema=days_ago(1))
        """,
    ),
    "module that isn't loaded": (
        "no DAG file loads it",
        """
        with DAG(ID):
            if PROD:
                from only_in_prod import step
                step()
        """,
    ),
}


def source(text):
    imports = "".join(line for name, line in IMPORTS.items() if name in text)
    # With no mention of a DAG, a helper isn't loaded for its own sake.
    head = HEAD if "DAG" in text or "PROD" in text else ""
    return head + imports + textwrap.dedent(text)


def built_in_prod(root):
    options = Options(ignore=["undeclared-provider"], pins=[("env", "STAGE", "prod")])
    compilation = compile_paths([str(root)], options)
    assert [found for found in compilation.diagnostics if found.severity == "error"] == []
    return {artifact.dag_id: artifact.text for artifact in compilation.artifacts}


@pytest.fixture(scope="module")
def fixed(tmp_path_factory):
    root = tmp_path_factory.mktemp("paths")
    for name, text in HELPERS.items():
        (root / f"{name}.py").write_text(source(text))
    for number, (_, text) in enumerate(CASES.values()):
        (root / f"case_{number}.py").write_text(source(text.replace("ID", f'"case_{number}"')))
    before = built_in_prod(root)
    outcome = fix_paths([str(root)], Options())
    for rewrite in outcome.rewrites:
        write(rewrite)
    return root, before, outcome.left


def test_the_other_path_builds_the_same(fixed):
    root, before, _ = fixed
    assert len(before) == len(CASES) + 2
    assert built_in_prod(root) == before


def test_a_second_run_changes_nothing(fixed):
    assert fix_paths([str(fixed[0])], Options()).rewrites == []


@pytest.mark.parametrize("case", CASES)
def test_what_stays_is_listed(fixed, case):
    words, text = CASES[case]
    files = [f"case_{list(CASES).index(case)}.py", *(f"{name}.py" for name in HELPERS if name in text)]
    left = [found for found in fixed[2] if found.file.endswith(tuple(files))]
    listed = [f"{found.message} {found.help}" for found in left if found.rule != "changed-default"]
    if words is None:
        assert listed == []
    else:
        assert any(words in entry for entry in listed), listed


def test_what_breaks_in_a_body_is_listed(project, leoflow):
    body = """\
        from airflow import DAG
        from airflow.operators.dummy import DummyOperator
        from airflow.providers.postgres.operators.postgres import PostgresOperator
        def pool(concurrency, schedule_interval=None, provide_context=False):
            return concurrency
        def go(settings, hook, **context):
            print(context["dag"].schedule_interval)
            print(settings.concurrency, hook.postgres_conn_id)
            inner = PostgresOperator(task_id="inner", sql="x", runtime_parameters={})
            print(inner.postgres_conn_id, "{{ task.postgres_conn_id }}")
            if context["task"].task_type == "DummyOperator":
                return pool(concurrency=4, provide_context=True), dict(trigger_rule="dummy")
        with DAG("a", schedule_interval=None, concurrency=2):
            DummyOperator(task_id="d", pre_execute=lambda context: go(None, None, **context))
    """
    root = project({"dag.py": body})
    listed = [line for line in leoflow("fix").stdout.splitlines() if line.startswith("dag.py:")]
    expected = [
        (3, "PostgresOperator"),
        (7, "has no `schedule_interval`"),
        (9, "argument `runtime_parameters`"),
        (10, "attribute `postgres_conn_id`"),
        (10, "attribute `postgres_conn_id`"),
        (11, "type `DummyOperator`"),
        (12, "trigger rule `dummy`"),
    ]
    for entry, (line, words) in zip(listed, expected, strict=True):
        assert entry.startswith(f"dag.py:{line}:") and words in entry
    assert (root / "dag.py").read_text().splitlines()[3:12] == textwrap.dedent(body).splitlines()[3:12]
