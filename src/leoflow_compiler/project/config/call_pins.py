"""The pins of calls' results and of the clock, as text."""

from __future__ import annotations

import datetime as dt
import json

from leoflow_compiler.core.diagnostics import Span
from leoflow_compiler.project.config.model import mistake, refusal
from leoflow_compiler.project.config.text import read_text


def read_result_file(file: str) -> str:
    """As JSON text. A file that is named neither JSON nor YAML stands for its own text."""
    # Imported late, since a worker seldom needs it.
    import yaml

    text = read_text(file)
    try:
        value: object = text
        if file.lower().endswith(".json"):
            value = json.loads(text)
        elif file.lower().endswith((".yaml", ".yml")):
            value = yaml.safe_load(text)
        return json.dumps(value, ensure_ascii=False, default=str)
    except (ValueError, TypeError, RecursionError, yaml.YAMLError) as error:
        # With neither a span nor the parser's words, since those could show a secret.
        mark = getattr(error, "problem_mark", None)
        line = mark.line + 1 if mark else getattr(error, "lineno", None)
        message = "the file isn't the JSON or YAML that its name says" + (f" (line {line})" if line else "")
        help = "correct it, or give it another extension to pin its text"
        raise refusal(mistake(Span(file), message, help)) from None


def in_utc(text: str) -> str:
    """One spelling for each instant. Raises ValueError or OverflowError if the text names none."""
    instant = dt.datetime.fromisoformat(text)
    if instant.tzinfo is None:
        instant = instant.replace(tzinfo=dt.UTC)
    return instant.astimezone(dt.UTC).isoformat()
