from __future__ import annotations

from collections.abc import Iterator

from leoflow_compiler.analysis.isolation import isolation_of, names_in_script, outer_names_needed
from leoflow_compiler.check.per_place import once_per_place
from leoflow_compiler.check.rule import Rule, Snippet
from leoflow_compiler.core.diagnostics import Diagnostic, Span
from leoflow_compiler.loading.outcome import BuiltDag
from leoflow_compiler.project.context import Context


def check(built: BuiltDag, context: Context, done: set[Span]) -> Iterator[Diagnostic]:
    for task in built.dag.tasks:
        origin = built.tasks[task.task_id]
        function, isolation = origin.function, isolation_of(task, origin)
        if function is None or isolation is None:
            continue
        provided = names_in_script(task, isolation, context.config.airflow_version)
        for name in outer_names_needed(function):
            if name.id in provided:
                continue
            message = (
                f"{origin.operator_name} runs the function without its file, so `{name.id}` is undefined"
            )
            scope = function.source.outline.scope_of[name].holder_of(name.id)
            help = "define it inside the function, or pass it as an argument"
            if scope and name.id in scope.imports:
                help = "import it inside the function"
            yield RULE.at(function.source.span_of(name), message, help)


_TASK = """
    from datetime import date
    from airflow.sdk import DAG, task

    LIMIT = 3

    @task.virtualenv(retries=LIMIT)
    def load(size=1) -> date:
        try:
            import json
            return [json.dumps(one) for one in range(size)]
        except ValueError as error:
            print(error)

    with DAG("orders"):
        load()
"""
_OPERATOR = """
    from airflow.providers.standard.operators.python import ExternalPythonOperator
    from airflow.sdk import DAG

    def clean(): ...

    def load():
        clean()

    with DAG("orders"):
        ExternalPythonOperator(task_id="load", python="/opt/python", python_callable=load)
"""
_GLOBAL = _TASK.replace("range(size)", "range(LIMIT)")

RULE = Rule(
    id="isolated-task-global",
    severity="warning",
    explanation="""
        A virtualenv, external-Python, Docker or Kubernetes task uses an import, constant, helper or decorator
        from outside its function. Airflow copies only the function's source into the other interpreter, so
        the task fails with a `NameError`.

        Import and define what it needs inside the function, or pass values as arguments.
    """,
    valid=[_TASK, _GLOBAL.replace(".virtualenv", "")],
    invalid=[
        _GLOBAL,
        _TASK.replace("size=1", "size=LIMIT"),
        _TASK.replace("print(error)", "print(date.today())"),
        _OPERATOR,
        Snippet(_GLOBAL.replace("virtualenv(", 'docker(image="load", '), config="connectors: [docker]"),
        Snippet(
            _GLOBAL.replace("virtualenv(", 'kubernetes(image="load", '),
            config="connectors: [cncf.kubernetes]",
        ),
    ],
    check_file=once_per_place(check),
)
