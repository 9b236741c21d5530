"""Runs under real Airflow: cases for the constructors of providers' operator classes."""

import importlib
import inspect
import itertools
import logging
import random
import re
import sys
from pathlib import Path

from differential.bank import FEW, Case, prelude, values_for

_BY_TYPE = {"Callable": "function", "bool": "True", "int": "3", "float": "1.5", "dict": "{'a': 1}"}
_BY_TYPE |= {
    "list": "['a', 'b']",
    "Sequence": "['a', 'b']",
    "Collection": "['a', 'b']",
    "Mapping": "{'a': 1}",
}
_BY_TYPE |= {"timedelta": "timedelta(hours=1)", "datetime": "datetime(2025, 1, 1)"}
_BY_TYPE |= {"time": "datetime(2025, 1, 1).time()"}
_FOR_NAMES = {"python_callable": "function", "week_day": "'monday'", "op_args": "[]", "op_kwargs": "{}"}
_MOST_PAIRED = 25


def provider_modules():
    """The installed providers' modules that may hold operators."""
    for root in importlib.import_module("airflow.providers").__path__:
        for file in sorted(Path(root).rglob("*.py")):
            parts = file.relative_to(root).with_suffix("").parts
            if {"operators", "sensors", "transfers"} & set(parts) and parts[-1] != "__init__":
                yield ".".join(("airflow.providers", *parts))


def cases_of(suite, modules, version, bank):
    sys.addaudithook(_forbid_network)
    logging.disable()
    names = {}
    exec(prelude(version), names)
    for name in modules:
        try:
            module = importlib.import_module(name)
        except Exception:
            # It needs a package that isn't installed.
            continue
        for _, kind in inspect.getmembers(module, inspect.isclass):
            is_for_dags = not kind.__name__.startswith("_") and not inspect.isabstract(kind)
            if kind.__module__ == name and issubclass(kind, names["BaseOperator"]) and is_for_dags:
                yield from _Subject(suite, kind, names).cases(bank)


def _forbid_network(event, _arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        raise OSError("the tests use no network")


def _plausible(parameter):
    annotation = re.split(r"[^\w.]", str(parameter.annotation))[0].rpartition(".")[2]
    return _FOR_NAMES.get(parameter.name) or _BY_TYPE.get(annotation, "'text'")


class _Subject:
    """One class. Its cases each change one or two arguments of a call that works."""

    def __init__(self, suite, kind, names):
        self.suite, self.kind, self.names = suite, kind, names
        self.random = random.Random(kind.__name__)
        self.parameters = {}
        roots = (names["BaseOperator"], names["BaseSensorOperator"])
        for ancestor in kind.__mro__:
            if "__init__" in vars(ancestor) and not any(issubclass(root, ancestor) for root in roots):
                for one in list(inspect.signature(ancestor.__init__).parameters.values())[1:]:
                    if one.kind not in (one.VAR_KEYWORD, one.VAR_POSITIONAL) and one.name != "task_id":
                        self.parameters.setdefault(one.name, one)

    def cases(self, bank):
        call = self._working_call()
        yield self._case(call, {})
        if self._error(call):
            return
        is_checked = False
        for name, parameter in self.parameters.items():
            values = dict.fromkeys([_plausible(parameter), *values_for(name, bank)])
            changes = [{name: value} for value in values]
            # Where the constructor takes every value, one stands for all, which keeps the run short.
            if any(self._error(call | change) for change in changes):
                is_checked = True
            elif bank is FEW:
                changes = [self.random.choice(changes)]
            for change in changes:
                yield self._case(call, change)
        optional = [one for one in self.parameters.values() if one.name not in call]
        usable = [one for one in optional if not self._error(call | {one.name: _plausible(one)})]
        for pair in itertools.combinations(usable[:_MOST_PAIRED], 2):
            change = {one.name: _plausible(one) for one in pair}
            if self._error(call | change) or (is_checked and self.random.random() < 0.05):
                yield self._case(call, change)

    def _working_call(self):
        call = {}
        while "missing" in (error := self._error(call)):
            missing = (set(re.findall(r"'(\w+)'", error)) & self.parameters.keys()) - call.keys()
            if not missing:
                break
            call |= {name: _plausible(self.parameters[name]) for name in sorted(missing)}
        if not error:
            return call
        plausible = [(name, _plausible(one)) for name, one in self.parameters.items()]
        singles = itertools.product(self.parameters, FEW[2:])
        for change in [*zip(plausible), *itertools.combinations(plausible, 2), *zip(singles)]:
            if not self._error(call | dict(change)):
                return call | dict(change)
        return call

    def _error(self, call):
        arguments = {name: eval(value, self.names) for name, value in call.items()}
        try:
            self.kind(task_id="t", **arguments)
        except Exception as error:
            return f"{type(error).__name__}: {error}"
        return ""

    def _case(self, call, change):
        name = self.kind.__name__
        arguments = "".join(f", {key}={value}" for key, value in (call | change).items())
        source = f"from {self.kind.__module__} import {name}\n"
        source += f"with DAG(DAG_ID) as dag:\n    {name}(task_id='t'{arguments})"
        return Case(self.suite, f"{name}({', '.join(change)})", ", ".join(change.values()), source)
