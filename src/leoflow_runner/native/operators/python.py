from __future__ import annotations

from typing import Any

from leoflow_runner.native.calling import call_with_context
from leoflow_runner.native.operators import Operator


def execute(arguments: dict[str, Any], context: dict[str, Any]) -> Any:
    context.update(arguments["op_kwargs"] or {}, templates_dict=arguments["templates_dict"])
    result = call_with_context(arguments["python_callable"], arguments["op_args"] or (), context)
    if arguments["show_return_value_in_logs"]:
        print(f"Returned: {result}")
    return result


OPERATOR = Operator(
    names=["python", "airflow.providers.standard.operators.python.PythonOperator"],
    execute=execute,
    defaults={
        "python_callable": None,
        "op_args": (),
        "op_kwargs": {},
        "templates_dict": None,
        "show_return_value_in_logs": True,
    },
    templated=["templates_dict", "op_args", "op_kwargs"],
    functions=["python_callable"],
    uses_packages=True,
)
