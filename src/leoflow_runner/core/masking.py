"""Keeps the secrets of connections and Variables out of all that a run shows."""

from __future__ import annotations

import configparser
import contextlib
import json
import os
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from leoflow_artifact.airflow.sensitive import MASK, normal_name, spellings, suggests_secret
from leoflow_runner.core.records import Run

_MORE_NAMES = "AIRFLOW__CORE__SENSITIVE_VAR_CONN_NAMES"
# An entry of a dict as Python or JSON prints it, whose value is text.
_ENTRY = re.compile(r"""(['"])([\w .-]{1,80})\1: ?(?:'(?:\\.|[^'\\\n])++'|"(?:\\.|[^"\\\n])++")""")


def _configured_names(environment: Mapping[str, str]) -> list[str]:
    """Airflow's `sensitive_var_conn_names`, from the environment or airflow.cfg."""
    text = environment.get(_MORE_NAMES)
    file = environment.get("AIRFLOW_CONFIG")
    if not file and "AIRFLOW_HOME" in environment:
        file = os.path.join(environment["AIRFLOW_HOME"], "airflow.cfg")
    if text is None and file:
        settings = configparser.RawConfigParser(strict=False)
        # Airflow reports a file that can't be read.
        with contextlib.suppress(configparser.Error, ValueError):
            settings.read(file, encoding="utf-8")
            text = settings.get("core", "sensitive_var_conn_names", fallback=None)
    return [normal_name(name) for name in (text or "").split(",") if name.strip()]


class Masker:
    """Knows the secrets of an environment, and those that it is told of later."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self._more_names = _configured_names(environment)
        self._secrets: set[str] = set()
        self._pattern: re.Pattern[str] | None = None
        for name, text in environment.items():
            if name.startswith("AIRFLOW_CONN_"):
                self._add_connection(text)
            elif name.startswith("AIRFLOW_VAR_"):
                self.add(text, name.removeprefix("AIRFLOW_VAR_"))

    def _is_secret_name(self, name: object) -> bool:
        if not isinstance(name, str):
            return False
        return suggests_secret(name) or any(part in normal_name(name) for part in self._more_names)

    def without_named_secrets(self, value: Any, hidden: bool = False) -> Any:
        """With the text under each key that suggests a secret left out, at any depth."""
        if type(value) is dict:
            shown = {}
            for key, item in value.items():
                shown[key] = self.without_named_secrets(item, hidden or self._is_secret_name(key))
            return shown
        if type(value) in (list, tuple):
            return type(value)(self.without_named_secrets(item, hidden) for item in value)
        return MASK if hidden and isinstance(value, str) else value

    def mask_output(self, text: str) -> str:
        """For what a task wrote, in which a printed dict may hold a secret that only its key reveals."""

        def without_value(entry: re.Match[str]) -> str:
            if not self._is_secret_name(entry[2]):
                return entry[0]
            quote = entry[0][-1]
            return f"{entry[1]}{entry[2]}{entry[1]}: {quote}{MASK}{quote}"

        return _ENTRY.sub(without_value, self.mask(text))

    def add(self, value: Any, name: str | None = None) -> None:
        """A value with no name is a secret; one with a name is if the name says so, at any depth."""
        sensitive = name is None or self._is_secret_name(name)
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

    def add_given(self, run: Run, environment: Mapping[str, str]) -> None:
        """The secrets in a run's conf and env files. The shell's other variables aren't the run's."""
        self.add(run.conf, "conf")
        for name in run.options.variable_names:
            if not name.startswith(("AIRFLOW_CONN_", "AIRFLOW_VAR_")):
                self.add(environment.get(name), name)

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
        if self._pattern is None:
            return value
        if isinstance(value, dict):
            return {self.mask(key): self.mask(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.mask(item) for item in value]
        return self._pattern.sub(MASK, value) if isinstance(value, str) else value
