"""Builds a catalog from the source of distributions, which is read and never imported."""

from leoflow_compiler.catalog.build.distributions import Distribution, from_environment, from_wheel
from leoflow_compiler.catalog.build.writer import build_catalog

__all__ = ["Distribution", "build_catalog", "from_environment", "from_wheel"]
