"""The values of --format. A view is a module with `write(diagnostics, stream)`."""

from __future__ import annotations

import importlib
from collections.abc import Sequence
from typing import TextIO

from leoflow_compiler.core.diagnostics import Diagnostic

FORMATS = ("text", "json", "github", "sarif")


def write_report(diagnostics: Sequence[Diagnostic], format: str, stream: TextIO) -> None:
    importlib.import_module(f"leoflow_compiler.tools.report.{format}_view").write(diagnostics, stream)
    stream.flush()
