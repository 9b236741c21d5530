"""Prints what the UI shows of providers' operators and the catalog lacks, for a bundle's stand-ins.

Run it with the Python of an environment that has the providers: see `make environment-facts`.
"""

import contextlib
import importlib
import json
import os
import sys
import warnings
from importlib import metadata

FOLDERS = {"operators", "sensors", "transfers", "decorators"}


def provider_modules():
    for distribution in metadata.distributions():
        if distribution.name.startswith("apache-airflow-providers-"):
            for file in distribution.files:
                if file.suffix == ".py" and FOLDERS & set(file.parts):
                    yield ".".join(file.with_suffix("").parts).removesuffix(".__init__")


def looks_of(kind):
    looks = {}
    # A property depends on the task's arguments.
    if isinstance(kind.operator_extra_links, list | tuple) and kind.operator_extra_links:
        looks["links"] = {link.name: link.xcom_key for link in kind.operator_extra_links}
    if kind.template_fields_renderers:
        looks["attributes"] = {"template_fields_renderers": kind.template_fields_renderers}
    return looks


def main():
    os.environ |= {"AWS_EC2_METADATA_DISABLED": "true", "NO_GCE_CHECK": "true"}
    warnings.simplefilter("ignore")
    found = {}
    with contextlib.redirect_stdout(sys.stderr):
        from airflow.sdk import BaseOperator

        for name in sorted(provider_modules()):
            try:
                module = importlib.import_module(name)
            except Exception as error:
                print(f"Skipped {name}: {error}")
                continue
            for kind in vars(module).values():
                is_operator = isinstance(kind, type) and issubclass(kind, BaseOperator)
                if is_operator and kind.__module__ == name and (looks := looks_of(kind)):
                    found[f"{name}.{kind.__name__}"] = looks
    lines = [f"{json.dumps(path)}: {json.dumps(looks)}" for path, looks in sorted(found.items())]
    print("{\n" + ",\n".join(lines) + "\n}")


if __name__ == "__main__":
    main()
