"""The long, regular part of the table: where the modules of Airflow 1.10, and many single names, went.

In contrib.txt, a heading names an old package. Each line under it has an old module or class, then the new
one, which lies below `airflow.providers` unless it starts with `airflow.`.
"""

from __future__ import annotations

from pathlib import Path


def _read() -> tuple[dict[str, str], dict[str, str]]:
    modules: dict[str, str] = {}
    names: dict[str, str] = {}
    package = ""
    for line in Path(__file__).with_suffix(".txt").read_text("utf-8").splitlines():
        if line.endswith(":"):
            package = line.removesuffix(":")
            continue
        old, new = line.split()
        path = new if new.startswith("airflow.") else f"airflow.providers.{new}"
        (names if "." in old else modules)[f"{package}.{old}"] = path
    return modules, names


MODULES, NAMES = _read()
