"""Runs under Airflow 2.11. Reads dotted names as JSON, and prints the signature of each that exists."""

import inspect
import json
import pkgutil
import sys
import warnings


def signature_of(definition):
    functions = [definition]
    is_operator = any(kind.__name__ == "BaseOperator" for kind in getattr(definition, "__mro__", ()))
    if is_operator:
        functions = [vars(kind)["__init__"] for kind in definition.__mro__[:-1] if "__init__" in vars(kind)]
    positions, keywords = [], set()
    for function in functions:
        for name, parameter in inspect.signature(function).parameters.items():
            if name == "self" or parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
                continue
            keywords.add(name)
            if parameter.kind == parameter.POSITIONAL_OR_KEYWORD:
                positions.append(name)
    return {"positions": positions, "keywords": sorted(keywords), "is_operator": is_operator}


def main():
    warnings.simplefilter("ignore")
    found = {}
    for dotted in json.load(sys.stdin):
        module, _, name = dotted.rpartition(".")
        try:
            found[dotted] = signature_of(pkgutil.resolve_name(f"{module}:{name}"))
        except (ImportError, AttributeError, TypeError, ValueError):
            continue
    print(json.dumps(found))


if __name__ == "__main__":
    main()
