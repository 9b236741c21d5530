"""Builds a catalog from the source of distributions, which is read and never imported."""

from leoflow_compiler.tools.catalog_builder.distributions import Distribution, from_environment, from_wheel
from leoflow_compiler.tools.catalog_builder.writer import build_catalog

__all__ = ["Distribution", "build_catalog", "from_environment", "from_wheel"]
