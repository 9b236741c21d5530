"""Stands in for Airflow's `python -c`, as a host that differs from the one that compiled.

The libraries are imported here once, and the referee forks for each file.
"""

import gc
import importlib
import os
import sys

from airflow.dag_processing.dagbag import DagBag

LIBRARIES = """
    botocore.utils django.db.models django.dispatch dotenv jsonschema more_itertools numpy numpy.random
    numpy.testing pandas pydantic.dataclasses pydantic.main pydantic.type_adapter requests sqlalchemy.orm
    sqlalchemy.dialects.sqlite tenacity
"""
process_file = DagBag.process_file


def process_file_elsewhere(*arguments, **options):
    """`verify` loads a file from the project's root, which a deployment doesn't."""
    os.chdir(os.environ["HOME"])
    return process_file(*arguments, **options)


if __name__ == "__main__":
    for library in LIBRARIES.split():
        importlib.import_module(library)
    DagBag.process_file = process_file_elsewhere
    gc.freeze()
    _, flag, code, *rest = sys.argv
    sys.argv = [flag, *rest]
    exec(code, {"__name__": "__main__"})
