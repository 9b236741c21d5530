"""Files of environment variables."""

from __future__ import annotations

import io
from typing import NamedTuple

from leoflow_compiler.project.config.text import read_text


class EnvFile(NamedTuple):
    values: dict[str, str]
    # The numbers of the lines that python-dotenv skips. Their text may hold a secret, so it isn't kept.
    skipped_lines: list[int]


def read_env_file(file: str) -> EnvFile:
    """Nothing is expanded, since a password may hold `$`."""
    from dotenv.parser import parse_stream

    found = EnvFile({}, [])
    for binding in parse_stream(io.StringIO(read_text(file))):
        if binding.error:
            text = binding.original.string
            blank_lines = text[: len(text) - len(text.lstrip())].count("\n")
            found.skipped_lines.append(binding.original.line + blank_lines)
        elif binding.key and binding.value is not None:
            found.values[binding.key] = binding.value
    return found
