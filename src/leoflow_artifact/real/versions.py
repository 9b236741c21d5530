"""Finds things in whichever release of Airflow is installed, from 2.11 on."""

from __future__ import annotations

import importlib
from typing import Any


def airflow_release() -> tuple[int, int]:
    major, minor = importlib.import_module("airflow").__version__.split(".")[:2]
    return int(major), int(minor)


def first_module(*names: str) -> Any:
    """The first of these modules that exists. List the newest place first."""
    for name in names[:-1]:
        try:
            return importlib.import_module(name)
        except ModuleNotFoundError as error:
            if not f"{name}.".startswith(f"{error.name}."):
                raise
    return importlib.import_module(names[-1])


def defined_in(name: str, *modules: str) -> Any:
    return getattr(first_module(*modules), name)


def asset_class() -> Any:
    if airflow_release() < (3, 0):
        return defined_in("Dataset", "airflow.datasets")
    return defined_in("Asset", "airflow.sdk")


def operator_module() -> Any:
    """The module that defines BaseOperator."""
    return first_module("airflow.sdk.bases.operator", "airflow.models.baseoperator")
