"""The text of a configuration file."""

from __future__ import annotations

import os

from leoflow_compiler.core.diagnostics import Span
from leoflow_compiler.project.config.model import mistake, refusal


def read_text(file: str) -> str:
    try:
        with open(file, encoding="utf-8-sig") as stream:
            return stream.read()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        problem = mistake(Span(file, line, 1, line, 1), "the file is not UTF-8", "save it as UTF-8")
    except OSError as error:
        help = "fix the link" if os.path.islink(file) else "check its path and permissions"
        problem = mistake(Span(file), f"the file can't be read: {error.strerror}", help)
    raise refusal(problem)
