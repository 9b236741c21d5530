"""Facts about Airflow and its providers, read from their source ahead of time."""

from leoflow_compiler.catalog.packages import Package
from leoflow_compiler.catalog.reader import Catalog

__all__ = ["Catalog", "Package"]
