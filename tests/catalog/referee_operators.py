"""Runs under real Airflow: prints what the installed providers' operator classes really do.

Standard input holds, by class path, the keywords to try besides those in the signatures.
"""

import importlib
import inspect
import json
import logging
import re
import sys
import warnings
from datetime import timedelta
from enum import Enum

MARK = "marked_argument"
REJECTION = re.compile("multiple values for|Invalid arguments were passed|unexpected keyword argument")
PLAUSIBLE = {"Callable": print, "bool": False, "int": 1, "float": 1.0, "dict": {"a": "b"}, "list": ["a"]}
BASE_FIELDS = (
    *("trigger_rule", "retries", "retry_delay", "execution_timeout", "pool", "pool_slots", "mode"),
    *("timeout", "poke_interval", "soft_fail", "do_xcom_push", "multiple_outputs", "queue"),
)


def forbid_network(event, _arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        raise OSError("the tests use no network")


def task_body():
    pass


def declared(cls, roots):
    """Each parameter of any constructor in the MRO, as the nearest one declares it."""
    found = {}
    for ancestor in cls.__mro__[:-1]:
        if "__init__" in vars(ancestor) and not any(issubclass(root, ancestor) for root in roots):
            for parameter in list(inspect.signature(ancestor.__init__).parameters.values())[1:]:
                if parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL):
                    found.setdefault(parameter.name, parameter)
    return found


def plausible(parameter):
    if parameter is None:
        return "a"
    if parameter.name == "python_callable":
        return task_body
    if parameter.name in ("op_args", "op_kwargs"):
        return [] if parameter.name == "op_args" else {}
    return PLAUSIBLE.get(re.split(r"\W", str(parameter.annotation))[0], "a")


def construct(cls, arguments):
    try:
        return cls(**{"task_id": "t", **arguments})
    except Exception as error:
        return error


def smallest_call(cls, parameters):
    """The arguments that Airflow asks for, and the operator or the error that they give."""
    arguments = {}
    while True:
        outcome = construct(cls, arguments)
        message = str(outcome) if isinstance(outcome, TypeError) else ""
        missing = set(re.findall(r"'(\w+)'", message)) - set(arguments) if "missing" in message else set()
        if not missing:
            return arguments, outcome
        arguments.update({name: plausible(parameters.get(name)) for name in missing})


def holds_mark(value):
    if isinstance(value, dict):
        return holds_mark(list(value.values()))
    if isinstance(value, list | tuple | set):
        return any(map(holds_mark, value))
    return isinstance(value, str) and MARK in value


def plain(value):
    if isinstance(value, set | frozenset):
        return sorted(value)
    if isinstance(value, Enum):
        return value.value
    return value.total_seconds() if isinstance(value, timedelta) else value


def try_keyword(cls, arguments, name):
    outcome = construct(cls, {**arguments, name: MARK})
    if isinstance(outcome, Exception):
        return {"accepted": False if REJECTION.search(str(outcome)) else None}
    return {
        "accepted": True,
        "feeds": [field for field in cls.template_fields if holds_mark(read(outcome, field))],
        "held_by": [field for field, value in vars(outcome).items() if value is MARK],
        "stored": list(vars(outcome)),
    }


def read(operator, field):
    try:
        return getattr(operator, field)
    except Exception:
        return None


def describe(cls, extra_keywords, roots):
    parameters = declared(cls, roots)
    arguments, operator = smallest_call(cls, parameters)
    built = not isinstance(operator, Exception)
    return {
        "bases": [f"{base.__module__}.{base.__name__}" for base in cls.__mro__[1:]],
        "template_fields": list(cls.template_fields or ()),
        "template_ext": list(cls.template_ext or ()),
        "defaults": {name: repr(plain(each.default)) for name, each in parameters.items()},
        "built": built,
        "required": sorted(arguments),
        "keywords": {name: try_keyword(cls, arguments, name) for name in {*parameters, *extra_keywords}},
        "takes_strangers": try_keyword(cls, arguments, "no_such_keyword")["accepted"],
        "fields": {name: plain(getattr(operator, name, None)) for name in BASE_FIELDS} if built else {},
    }


def main():
    sys.addaudithook(forbid_network)
    request = json.load(sys.stdin)
    from airflow.sdk import BaseOperator, BaseSensorOperator

    warnings.showwarning = lambda *_, **__: None
    logging.disable()
    roots = (BaseOperator, BaseSensorOperator)
    classes, unimportable = {root.__module__ + "." + root.__name__: root for root in roots}, {}
    for name in request["modules"]:
        try:
            module = importlib.import_module(name)
        except Exception as error:
            unimportable[name] = repr(error)
            continue
        for value in list(vars(module).values()):
            if type(value) is type(BaseOperator) and value.__module__ == name:
                classes[f"{name}.{value.__name__}"] = value
    described = {
        path: describe(cls, request["keywords"].get(path, ()), roots) for path, cls in classes.items()
    }
    with open(sys.argv[1], "w") as output:
        json.dump({"classes": described, "unimportable": unimportable}, output, default=repr)


if __name__ == "__main__":
    main()
