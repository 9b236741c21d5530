"""Writes to the given file the names that a DAG file can reach in the Airflow that runs this script."""

from __future__ import annotations

import datetime as dt
import json
import sys
from typing import Any

import airflow

if airflow.__version__.startswith("2"):
    from airflow import DAG
    from airflow import Dataset as Asset
    from airflow.datasets import DatasetAlias as AssetAlias
    from airflow.decorators import task, task_group
    from airflow.models import BaseOperator, Param, dagbag
else:
    from airflow.dag_processing import dagbag  # noqa: F401
    from airflow.sdk import DAG, Asset, AssetAlias, BaseOperator, Param, task, task_group


def imported_submodules() -> list[str]:
    """Those of the standard library, which `import package` alone then gives access to."""
    found = []
    for name in sys.modules:
        package, _, rest = name.partition(".")
        is_package = package in sys.stdlib_module_names and hasattr(sys.modules.get(package), "__path__")
        # Which encodings are loaded depends on the host.
        if is_package and package != "encodings" and rest and "." not in rest and not rest.startswith("_"):
            found.append(name)
    return sorted(found)


def samples() -> dict[str, Any]:
    """Of each class, an instance of its richest subclass."""
    with DAG("sample", start_date=dt.datetime(2024, 1, 1), schedule=None) as dag:
        plain = BaseOperator(task_id="plain")
        mapped = task(task_id="mapped")(lambda item: item).expand(item=[1])
        task_group(group_id="group")(lambda item: None).expand(item=[1])
    return {
        "DAG": dag,
        "BaseOperator": plain,
        "MappedOperator": mapped.operator,
        "TaskGroup": dag.task_group_dict["group"],
        "PlainXComArg": mapped,
        "Asset": Asset("s3://bucket/key"),
        "AssetAlias": AssetAlias("files"),
        "Param": Param(1),
        "ParamsDict": dag.params,
    }


def main() -> None:
    submodules = " ".join(imported_submodules())
    members = {}
    for kind, sample in samples().items():
        members[kind] = " ".join(name for name in dir(sample) if not name.startswith("_"))
    with open(sys.argv[1], "w") as file:
        print(json.dumps({"submodules": submodules, "members": members}, indent=2), file=file)


if __name__ == "__main__":
    main()
