"""Regenerates the shipped catalog of Airflow 2. Run it after generate_catalog.py, whose result it reads."""

from __future__ import annotations

import argparse
import gc
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from generate_catalog import download

from leoflow_compiler.catalog import Catalog
from leoflow_compiler.catalog.reader import SHIPPED
from leoflow_compiler.tools.catalog_builder import build_catalog

AIRFLOW = "2.11.0"
# Releases from before these providers dropped what they had deprecated during Airflow 2's life.
PROVIDERS = {
    "airbyte": "3.9.0",
    "amazon": "8.29.0",
    "apache-beam": "5.9.1",
    "apache-drill": "2.8.1",
    "apache-druid": "3.12.1",
    "apache-hive": "8.2.1",
    "apache-spark": "4.11.3",
    "cncf-kubernetes": "8.4.2",
    "common-sql": "1.20.0",
    "databricks": "6.13.0",
    "dbt-cloud": "3.11.2",
    "docker": "3.14.1",
    "google": "10.26.0",
    "http": "4.13.3",
    "jdbc": "4.5.3",
    "microsoft-azure": "10.5.1",
    "microsoft-mssql": "3.9.2",
    "mysql": "5.7.4",
    "oracle": "3.12.1",
    "postgres": "5.14.0",
    "sftp": "4.11.1",
    "slack": "8.9.2",
    "snowflake": "5.8.1",
    "sqlite": "3.9.1",
    "ssh": "3.14.0",
    "tableau": "4.6.1",
    "trino": "5.9.0",
    "vertica": "3.9.1",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wheels", type=Path, help="a folder in which downloads are kept between runs")
    options = parser.parse_args()
    gc.disable()

    pins = {"apache-airflow": AIRFLOW}
    for name, version in PROVIDERS.items():
        pins[f"apache-airflow-providers-{name}"] = version
    with tempfile.TemporaryDirectory() as temporary:
        airflow, *providers = download(list(pins), pins, options.wheels or Path(temporary))
    # The name under which a catalog files the package `airflow`.
    core = replace(airflow, name="apache-airflow-core")
    folder = SHIPPED / "airflow2"
    for problem in build_catalog([core, *providers], folder, fallback=Catalog()):
        print(problem, file=sys.stderr)
    print(f"Wrote {len(pins)} packages to {folder}")


if __name__ == "__main__":
    main()
