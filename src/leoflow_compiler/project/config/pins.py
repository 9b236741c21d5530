"""The values under `compile:`, written there or read from the files that it names."""

from __future__ import annotations

import json
import os
from functools import lru_cache
from typing import NamedTuple

from leoflow_compiler.core.cache.states import state_of
from leoflow_compiler.core.diagnostics import Span
from leoflow_compiler.project.config.env_file import read_env_file
from leoflow_compiler.project.config.model import Config, mistake, refusal
from leoflow_compiler.project.config.text import read_text

_EXPORT_HELP = "write it with `airflow variables export`"


class Pin(NamedTuple):
    text: str
    # Read from a file that may hold secrets, so the artifact records only a digest.
    from_file: bool = False


def pins_of(config: Config) -> dict[str, dict[str, Pin]]:
    """By kind, then name. A pin in leoflow.yaml wins over one from a file."""
    return {
        kind: _from_file(kind, pin_files(config).get(kind))
        | {name: Pin(text) for name, text in config.compile.get(kind, {}).items()}
        for kind in ("env", "variables", "config")
    }


def pin_files(config: Config) -> dict[str, str]:
    named = {kind: config.compile.get(f"{kind}_file") for kind in ("env", "variables")}
    return {kind: os.path.normpath(os.path.join(config.root, name)) for kind, name in named.items() if name}


def _from_file(kind: str, file: str | None) -> dict[str, Pin]:
    if file is None:
        return {}
    return _parsed(kind, file, state_of("read", file))


@lru_cache(maxsize=32)
def _parsed(kind: str, file: str, state: str) -> dict[str, Pin]:
    """`state` is only a key, so that a file is parsed again once it has changed."""
    texts = read_env_file(file) if kind == "env" else read_variables_file(file)
    return {name: Pin(text, from_file=True) for name, text in texts.items()}


def read_variables_file(file: str) -> dict[str, str]:
    """Each Variable's text, as `airflow variables import` would store it."""
    try:
        held = json.loads(read_text(file))
    except (json.JSONDecodeError, RecursionError) as error:
        # With no span, since showing the line could show a secret.
        reason = error if isinstance(error, json.JSONDecodeError) else "it is nested too deeply"
        raise refusal(mistake(Span(file), f"the file is not JSON: {reason}", _EXPORT_HELP)) from None
    if not isinstance(held, dict):
        raise refusal(mistake(Span(file), "the file must hold one JSON object", _EXPORT_HELP))
    values = {
        key: one["value"] if isinstance(one, dict) and "value" in one else one for key, one in held.items()
    }
    return {key: one if isinstance(one, str) else json.dumps(one, indent=2) for key, one in values.items()}
