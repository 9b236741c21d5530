"""Runs under real Airflow: changes each collection after the call, and notes what the operator sees of it.

Standard input holds the paths of the classes. The answer is a list of cases, each with its Python source.
"""

import importlib
import json
import logging
import re
import sys
import warnings

from referee_operators import declared, forbid_network, smallest_call, task_body

# Each is a value and a later change to it, which adds the word `late_top`, or `late_inner` further down.
DICTS = [
    ("{}", "value['late_top'] = 'x'"),
    ("{'a': 'b'}", "value['late_top'] = 'x'"),
    ("{'a': ['b']}", "value['a'].append('late_inner')"),
]
LISTS = [
    ("[]", "value.append('late_top')"),
    ("['a']", "value.append('late_top')"),
    ("[{'a': 'b'}]", "value[0]['late_inner'] = 'x'"),
]


def samples_for(parameter):
    annotation = str(parameter.annotation)
    dicts = DICTS if re.search(r"dict|Dict|Mapping", annotation) else []
    lists = LISTS if re.search(r"list|List|Sequence|Iterable|Collection", annotation) else []
    return dicts + lists


def holds_change(value):
    if type(value).__name__ == "ParamsDict":
        return holds_change([*value, *(param.value for param in value.values())])
    if isinstance(value, dict):
        return holds_change([*value, *value.values()])
    if isinstance(value, list | tuple | set):
        return any(map(holds_change, value))
    return isinstance(value, str) and value.startswith("late_")


def cases_of(cls, roots):
    parameters = declared(cls, roots)
    required, _ = smallest_call(cls, parameters)
    for name, parameter in parameters.items():
        others = [
            f"{key}={'task_body' if callable(value) else repr(value)}"
            for key, value in required.items()
            if key != name
        ]
        for literal, change in samples_for(parameter):
            arguments = ", ".join([f"{name}=value", *others])
            source = f"value = {literal}; made = kind(task_id=task_id, {arguments}); {change}"
            scope = {"kind": cls, "task_id": "t", "task_body": task_body}
            try:
                exec(source, scope)
            except Exception:
                continue
            held = {key: value for key, value in vars(scope["made"]).items() if "init_kwargs" not in key}
            yield {"argument": name, "source": source, "shows": holds_change(list(held.values()))}


def main():
    sys.addaudithook(forbid_network)
    paths = json.load(sys.stdin)
    from airflow.sdk import BaseOperator, BaseSensorOperator

    warnings.showwarning = lambda *_, **__: None
    logging.disable()
    found = {}
    for path in paths:
        module, _, name = path.rpartition(".")
        try:
            cls = getattr(importlib.import_module(module), name)
        except Exception:
            continue
        found[path] = list(cases_of(cls, (BaseOperator, BaseSensorOperator)))
    with open(sys.argv[1], "w") as output:
        json.dump(found, output)


main()
