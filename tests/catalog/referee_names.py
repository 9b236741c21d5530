"""Runs under real Airflow: prints what each top-level name of the given modules really is."""

import importlib
import inspect
import json
import sys
import warnings
from enum import Enum


def forbid_network(event, _arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        raise OSError("the tests use no network")


def imported(path):
    """As `from module import name` does it."""
    module, _, name = path.rpartition(".")
    try:
        return getattr(importlib.import_module(module), name)
    except AttributeError:
        return importlib.import_module(path)


def canonical(value):
    if isinstance(value, Enum):
        return canonical(value.value)
    if isinstance(value, dict):
        return repr([(canonical(key), canonical(item)) for key, item in value.items()])
    if isinstance(value, set | frozenset):
        return repr(sorted(map(canonical, value)))
    return repr([canonical(item) for item in value]) if isinstance(value, list | tuple) else repr(value)


def fault(path, claim):
    value = imported(path)
    if claim["kind"] == "module":
        return None if getattr(value, "__name__", None) == claim["path"] else f"is {value!r}"
    if (
        claim["path"].startswith("airflow.")
        and claim["path"] != path
        and imported(claim["path"]) is not value
    ):
        return f"is not {claim['path']}"
    if claim["kind"] == "constant" and canonical(value) != claim["value"]:
        return f"is {value!r}"
    if claim["kind"] in ("class", "enum", "exception", "operator"):
        if not inspect.isclass(value):
            return f"is {value!r}"
        is_nested = "." in value.__qualname__
        if not is_nested and f"{value.__module__}.{value.__name__}" != claim["path"]:
            return f"is {value!r}"
        if issubclass(value, BaseException) != (claim["kind"] == "exception"):
            return f"is no {claim['kind']}"
        if claim["kind"] == "enum" and canonical(dict(value.__members__)) != claim["value"]:
            return f"has the members {dict(value.__members__)}"
    return None


def main():
    sys.addaudithook(forbid_network)
    request = json.load(sys.stdin)
    import airflow  # noqa: F401

    warnings.showwarning = lambda *_, **__: None
    faults, checked, unimportable = {}, 0, {}
    for module, claims in request.items():
        try:
            present = list(vars(importlib.import_module(module)))
        except ImportError as error:
            unimportable[module] = repr(error)
            continue
        public = [
            name for name in present if name.isidentifier() and name[0] != "_" and name != "annotations"
        ]
        faults.update({f"{module}.{name}": "is missing" for name in public if name not in claims})
        for name, claim in claims.items():
            if claim["path"] != f"{module}.{name}" or claim["kind"] != "module":
                checked += 1
                try:
                    problem = fault(f"{module}.{name}", claim)
                except (ImportError, AttributeError) as error:
                    problem = None if claim["needs_absent_provider"] else repr(error)
                if problem:
                    faults[f"{module}.{name}"] = problem
    with open(sys.argv[1], "w") as output:
        json.dump({"faults": faults, "checked": checked, "unimportable": unimportable}, output)


if __name__ == "__main__":
    main()
