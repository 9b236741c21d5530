"""The libraries that are really imported when compiling."""

from __future__ import annotations

import sys

REAL_PACKAGES = frozenset({"pendulum", "yaml", "jinja2", "dateutil", "packaging", "pytz", "attr", "attrs"})


def is_real(dotted: str) -> bool:
    package = dotted.partition(".")[0]
    return package in sys.stdlib_module_names or package in REAL_PACKAGES
