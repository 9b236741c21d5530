"""Files of environment variables."""

from __future__ import annotations

import io

from leoflow_compiler.core.diagnostics import UsageError
from leoflow_compiler.project.config.text import read_text


def read_env_file(file: str) -> dict[str, str]:
    """Nothing is expanded, since a password may hold `$`. A bad line isn't shown, as it may hold a secret."""
    from dotenv.parser import parse_stream

    values = {}
    for binding in parse_stream(io.StringIO(read_text(file))):
        if binding.error:
            text = binding.original.string
            line = binding.original.line + text[: len(text) - len(text.lstrip())].count("\n")
            raise UsageError(f"{file}:{line}: this line isn't of the form NAME=value")
        if binding.key and binding.value is not None:
            values[binding.key] = binding.value
    return values
