"""Mistakes in a task's code that load well: each is found at its line, and its corrected twin is left alone."""

from pathlib import Path

import pytest

from compiling import compile_paths
from sources import write_files

HEAD = """\
import functools
import os
import sys
from datetime import timedelta
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.python import PythonOperator
from airflow.sdk import DAG, BaseOperator, Variable, get_current_context, task
with DAG("case", schedule="@daily") as dag:
"""
# A rule, the body of a DAG, the text that the finding covers, and the edit that corrects it.
CASES = {
    "all-done-leaf": (
        "hidden-failure",
        """
        fire = BashOperator(task_id="fire", bash_command="exit 1")
        fire >> BashOperator(task_id="cool", bash_command="true", trigger_rule="all_done")
        """,
        'trigger_rule="all_done"',
        (', trigger_rule="all_done")', ").as_teardown()"),
    ),
    "key-in-execute": (
        "airflow2-removed",
        """
        class Stamp(BaseOperator):
            def execute(self, context): return str(context["execution_date"])
        Stamp(task_id="stamp")
        """,
        '"execution_date"',
        ("execution_date", "logical_date"),
    ),
    "key-in-helper-of-callback": (
        "airflow2-removed",
        """
        def day_of(values): return values.get("next_ds")
        def alert(channel, context): print(channel, day_of(context))
        BashOperator(task_id="a", bash_command="true", on_failure_callback=functools.partial(alert, "ops"))
        """,
        '"next_ds"',
        ("next_ds", "ds"),
    ),
    "key-of-a-returned-context": (
        "airflow2-removed",
        """
        def current(): return get_current_context()
        def through(): return current()
        task(lambda: through()["next_ds"], task_id="a")()
        """,
        '"next_ds"',
        ("return get_current_context()", 'return {"next_ds": 1}'),
    ),
    "attribute-of-a-returned-pair": (
        "airflow2-attribute",
        """
        def both(context): return context["ti"], context["dag_run"]
        def show(**context):
            _, run = both(context)
            return run.external_trigger
        PythonOperator(task_id="a", python_callable=show)
        """,
        "run.external_trigger",
        ("external_trigger", "run_type"),
    ),
    "attribute-in-a-macro": (
        "airflow2-attribute",
        """
        dag.user_defined_macros = {"day": lambda dag_run: dag_run.execution_date}
        BashOperator(task_id="a", bash_command="echo {{ day(dag_run) }}")
        """,
        "dag_run.execution_date",
        ("execution_date", "logical_date"),
    ),
    "key-in-a-default-template": (
        "airflow2-removed",
        """
        class Stamp(BaseOperator):
            template_fields = ("day",)
            def __init__(self, day="{{ next_ds }}", **more):
                super().__init__(**more)
                self.day = day
            def execute(self, context): pass
        Stamp(task_id="stamp")
        """,
        '"{{ next_ds }}"',
        ('"stamp"', '"stamp", day="today"'),
    ),
    "branch-id-given-to-a-helper": (
        "branch-unknown-task",
        """
        def pick(wanted, other): return wanted if os.getenv("FULL") else None
        task.branch(lambda: pick("ful", "text"), task_id="a")() >> BashOperator(task_id="full", bash_command="true")
        """,
        '"ful"',
        ('"ful"', '"full"'),
    ),
    "branch-id-in-a-class": (
        "branch-unknown-task",
        """
        class Steps:
            FULL = "ful"
        task.branch(lambda: Steps.FULL, task_id="a")() >> BashOperator(task_id="full", bash_command="true")
        """,
        '"ful"',
        ('"ful"', '"full"'),
    ),
    "param-that-a-hook-adds": (
        "undefined-param",
        """
        def add(context): context["params"]["other"] = 1
        task(lambda params: params["size"], task_id="a", pre_execute=add)()
        """,
        'params["size"]',
        ('"other"', '"size"'),
    ),
    "param-of-a-mapping": (
        "undefined-param",
        """
        BashOperator.partial(task_id="a", bash_command="echo {{ params.size }}").expand(params=[{"sise": 1}])
        """,
        'bash_command="echo {{ params.size }}"',
        ("sise", "size"),
    ),
    "key-that-the-task-supplies": (
        "airflow2-removed",
        """
        def show(execution_date, **context): return context["next_ds"]
        PythonOperator(task_id="a", python_callable=show, op_kwargs={"day": 1, "next_ds": 2})
        """,
        "execution_date",
        ('"day"', '"execution_date"'),
    ),
    "environment-variable": (
        "airflow2-removed",
        """
        task(lambda: os.environ["AIRFLOW_CTX_EXECUTION_DATE"], task_id="a")()
        """,
        '"AIRFLOW_CTX_EXECUTION_DATE"',
        ("EXECUTION", "LOGICAL"),
    ),
    "isolated-global": (
        "isolated-task-global",
        """
        @task.external_python(python=sys.executable, expect_airflow=False)
        def days():
            return timedelta(weeks=2).days
        days()
        """,
        "timedelta",
        ("return", "from datetime import timedelta; return"),
    ),
    "operator-xcom-push": (
        "airflow2-attribute",
        """
        class Weigh(BaseOperator):
            def execute(self, context): self.xcom_push(context, key="kilos", value=40)
        Weigh(task_id="weigh")
        """,
        "self.xcom_push",
        ("self.xcom_push(context, ", 'context["ti"].xcom_push('),
    ),
    "attribute-of-fetched-run": (
        "airflow2-attribute",
        """
        def is_manual():
            run = get_current_context().get("dag_run")
            return run.external_trigger
        task(lambda: is_manual(), task_id="a")()
        """,
        "run.external_trigger",
        ("external_trigger", "run_type"),
    ),
    "attribute-of-global-dag": (
        "airflow2-attribute",
        """
        task(lambda: dag.schedule_interval, task_id="a")()
        """,
        "dag.schedule_interval",
        ("schedule_interval", "timetable"),
    ),
    "orm": (
        "database-in-task",
        """
        from airflow.models import DagRun
        @task
        def tally(ti=None): return len(DagRun.find(dag_id="case"))
        tally()
        """,
        "DagRun.find",
        ("len(DagRun.find(", "int(ti.get_dr_count("),
    ),
    "reserved-name": (
        "reserved-argument",
        """
        @task
        def show(params): ...
        show({"size": 3})
        """,
        "params",
        ("params", "options"),
    ),
    "default-var": (
        "unknown-keyword",
        """
        @task
        def depot(): return Variable.get("depot", default_var="north")
        depot()
        """,
        'default_var="north"',
        ("default_var", "default"),
    ),
    "hook-kept-by-operator": (
        "unknown-keyword",
        """
        from airflow.providers.http.hooks.http import HttpHook
        class Fetch(BaseOperator):
            @functools.cached_property
            def hook(self): return HttpHook()
            def execute(self, context): self.hook.get_conn(header={})
        Fetch(task_id="fetch")
        """,
        "header={}",
        ("header", "headers"),
    ),
    "template-field": (
        "template-field-missing",
        """
        class Stamp(BaseOperator):
            template_fields = ("wording",)
            def __init__(self, text, **kwargs):
                super().__init__(**kwargs)
                self.text = text
        Stamp(task_id="stamp", text="batch")
        """,
        '"wording"',
        ("wording", "text"),
    ),
    "template-field-of-instance": (
        "template-field-missing",
        """
        class Form(BaseOperator):
            def __init__(self, **kwargs):
                super().__init__(**kwargs)
                setattr(self, "title", "Day {{ ds }}")
                self.template_fields = ["heading"]
        Form(task_id="fill")
        """,
        '"heading"',
        ("title", "heading"),
    ),
    "pull-without-task-ids": (
        "xcom-without-task-ids",
        """
        @task
        def count(ti=None): ti.xcom_push(key="crates", value=12)
        @task
        def bill(ti=None): return ti.xcom_pull(key="crates") * 5
        count() >> bill()
        """,
        'ti.xcom_pull(key="crates")',
        ("pull(", 'pull(task_ids="count", '),
    ),
}


@pytest.fixture(scope="module")
def findings(tmp_path_factory):
    root = tmp_path_factory.mktemp("cases")
    files = {"leoflow.yaml": "connectors: [http]\nfeatures: [dynamic-mapping]"}
    for name, (_, body, _, edit) in CASES.items():
        files[f"{name}-bad.py"] = HEAD.replace("case", f"{name}-bad") + body
        files[f"{name}-good.py"] = HEAD.replace("case", f"{name}-good") + body.replace(*edit)
    by_file = {Path(name).stem: [] for name in files}
    for found in compile_paths([write_files(root, files)]).diagnostics:
        by_file[Path(found.file).stem].append(found)
    return by_file


@pytest.mark.parametrize("name", CASES)
def test_a_mistake_is_found_where_it_stands(findings, name):
    rule, _, text, _ = CASES[name]
    (found,) = findings[f"{name}-bad"]
    line = Path(found.file).read_text().split("\n")[found.line - 1]
    assert (found.rule, line[found.column - 1 : found.span.end_column - 1]) == (rule, text)


@pytest.mark.parametrize("name", CASES)
def test_its_correction_gets_no_finding(findings, name):
    assert findings[f"{name}-good"] == []


def test_a_pull_is_told_which_task_pushes_its_key(findings):
    (found,) = findings["pull-without-task-ids-bad"]
    assert (found.help, found.names("untargeted-pull")) == ('add `task_ids="count"`', ["xcom_pull"])


@pytest.mark.parametrize(
    ("name", "kind", "subject"),
    [
        ("key-in-execute", "old-context-key", "execution_date"),
        ("operator-xcom-push", "old-attribute", "task.xcom_push"),
        ("environment-variable", "old-variable", "AIRFLOW_CTX_EXECUTION_DATE"),
        ("orm", "database", "airflow.models.DagRun.find"),
    ],
)
def test_a_leftover_names_its_subject(findings, name, kind, subject):
    (found,) = findings[f"{name}-bad"]
    assert found.names(kind) == [subject]
