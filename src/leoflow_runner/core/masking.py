"""Keeps the secrets of connections and Variables out of logs and stored errors."""

from __future__ import annotations

import contextlib
import json
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from leoflow_artifact.airflow.sensitive import MASK, spellings, suggests_secret


def without_named_secrets(value: Any, hidden: bool = False) -> Any:
    """JSON, with the text under each key that suggests a secret left out."""
    if isinstance(value, dict):
        return {
            key: without_named_secrets(item, hidden or suggests_secret(key)) for key, item in value.items()
        }
    if isinstance(value, list):
        return [without_named_secrets(item, hidden) for item in value]
    return MASK if hidden and isinstance(value, str) else value


class Masker:
    def __init__(self, environment: Mapping[str, str]) -> None:
        self._secrets: set[str] = set()
        self._pattern: re.Pattern[str] | None = None
        for name, text in environment.items():
            if name.startswith("AIRFLOW_CONN_"):
                self._add_connection(text)
            elif name.startswith("AIRFLOW_VAR_"):
                self.add(text, name.removeprefix("AIRFLOW_VAR_"))

    def add(self, value: Any, name: str | None = None) -> None:
        """A value with no name is a secret; one with a name is if the name says so, at any depth."""
        sensitive = name is None or suggests_secret(name)
        if isinstance(value, dict):
            for key, item in value.items():
                self.add(item, name if name and sensitive else str(key))
        elif isinstance(value, list):
            for item in value:
                self.add(item, name)
        elif isinstance(value, str):
            if sensitive:
                self._add_text(value)
            with contextlib.suppress(ValueError, RecursionError):
                if value.lstrip().startswith("{"):
                    self.add(json.loads(value), name)

    def _add_connection(self, text: str) -> None:
        if text.lstrip().startswith("{"):
            self.add(text, "connection")
            return
        with contextlib.suppress(ValueError):
            # A connection's type isn't always a valid scheme, and may be followed by a second one.
            parts = urlsplit(re.sub(r"^([\w.+-]+://)+", "//", text))
            for password in (parts.password or "", unquote(parts.password or "")):
                self._add_text(password)
            self.add(dict(parse_qsl(parts.query)), "extra")

    def _add_text(self, secret: str) -> None:
        new = spellings(secret)
        if new - self._secrets:
            self._secrets |= new
            self._pattern = re.compile("|".join(map(re.escape, sorted(self._secrets, key=len, reverse=True))))

    def mask(self, value: Any) -> Any:
        """Text, or JSON that holds text."""
        if isinstance(value, dict):
            return {key: self.mask(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.mask(item) for item in value]
        return self._pattern.sub(MASK, value) if self._pattern and isinstance(value, str) else value
