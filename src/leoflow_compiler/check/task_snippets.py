"""Builds the snippets of rules that read a task's code."""

from __future__ import annotations

from leoflow_compiler.check.rule import Snippet


def task_running(body: str, imports: str = "", parameters: str = "**context") -> str:
    """A DAG with one `@task`, whose body is these lines."""
    lines = [
        "from airflow.sdk import DAG, task",
        *imports.splitlines(),
        "",
        "@task",
        f"def load({parameters}):",
        *(f"    {line}" for line in body.splitlines()),
        "",
        'with DAG("orders"):',
        "    load()",
    ]
    return "\n".join(lines) + "\n"


def command_running(command: str) -> str:
    return f"""
        from airflow.providers.standard.operators.bash import BashOperator
        from airflow.sdk import DAG

        with DAG("orders"):
            BashOperator(task_id="load", bash_command="{command}")
    """


def on_airflow_2(source: str) -> Snippet:
    imports = "from airflow import DAG; from airflow.decorators import task"
    return Snippet(source.replace("from airflow.sdk import DAG, task", imports), config="airflow_version: 2")
