"""Reports the environment variables that a library without the guards reads as it is imported."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from leoflow_compiler.loading.evaluate.libraries.adjustments import WITH_OWN_SWITCHES
from leoflow_shim.core.real_modules import is_real
from leoflow_shim.core.session import session

_ENVIRON: Any = type(os.environ)


@contextmanager
def reporting_environment_reads() -> Iterator[None]:
    """The library finds each variable unset, and may keep that as a setting."""
    read = _ENVIRON.__getitem__
    reads: set[tuple[str, str]] = set()

    def watched(environ: Any, name: str) -> Any:
        frame = sys._getframe(1)
        while frame.f_back and frame.f_globals.get("__name__") in ("os", "collections.abc"):
            frame = frame.f_back
        package = frame.f_globals.get("__name__", "").partition(".")[0]
        # What the compiler imports for every project is no setting of a generator's.
        is_common = package in sys.stdlib_module_names or is_real(package) or package.startswith("leoflow_")
        if not is_common and package not in WITH_OWN_SWITCHES:
            reads.add((package, name))
        return read(environ, name)

    _ENVIRON.__getitem__ = watched
    try:
        yield
    finally:
        _ENVIRON.__getitem__ = read
    for package, name in sorted(reads):
        session.warn(
            "assumed-environment",
            f"`{package}` reads the environment variable `{name}` as it is imported; it was compiled as if "
            "that were not set",
            f"if that can change a DAG, list `{package}` under `real_imports:` in leoflow.yaml too",
        )
