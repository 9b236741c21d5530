"""Reads the values of `leoflow run`'s options."""

from __future__ import annotations

import contextlib
import datetime as dt
import json
import re
from typing import Any

import click


def date(context: click.Context, parameter: click.Parameter, text: str | None) -> dt.datetime | None:
    try:
        date = None if text is None else dt.datetime.fromisoformat(text)
    except ValueError:
        raise click.BadParameter("write it as 2025-03-01 or 2025-03-01T06:00:00+01:00") from None
    return date and (date if date.tzinfo else date.replace(tzinfo=dt.UTC))


def conf(context: click.Context, parameter: click.Parameter, text: str | None) -> dict[str, Any] | None:
    try:
        conf = None if text is None else json.loads(text)
    except ValueError as error:
        raise click.BadParameter(f"it is not JSON: {error}") from None
    if text is not None and not isinstance(conf, dict):
        raise click.BadParameter("""it must be a JSON object, as in '{"region": "eu"}'""")
    return conf


def pattern(context: click.Context, parameter: click.Parameter, text: str | None) -> str | None:
    try:
        return text and re.compile(text).pattern
    except re.error as error:
        raise click.BadParameter(str(error)) from None


def last_date(context: click.Context, parameter: click.Parameter, text: str | None) -> dt.datetime | None:
    """A day with no time stands for all of it."""
    with contextlib.suppress(ValueError):
        return dt.datetime.combine(dt.date.fromisoformat(text or ""), dt.time(23, 59, 59), dt.UTC)
    return date(context, parameter, text)
