"""The values under `compile:`, written there or read from the files that it names."""

from __future__ import annotations

import json
import os
from functools import lru_cache
from typing import NamedTuple

from leoflow_compiler.core.cache.states import state_of
from leoflow_compiler.core.diagnostics import Span
from leoflow_compiler.project.config.bounds import Bounds
from leoflow_compiler.project.config.call_pins import in_utc, read_result_file
from leoflow_compiler.project.config.env_file import read_env_file
from leoflow_compiler.project.config.model import Config, mistake, refusal
from leoflow_compiler.project.config.text import read_text

# The pins that Airflow can be given through its environment.
SETTING_KINDS = ("env", "variables", "config")
_EXPORT_HELP = "write it with `airflow variables export`"


class Pin(NamedTuple):
    text: str
    # Read from a file that may hold secrets, so the artifact records only a digest.
    from_file: bool = False


def pins_of(config: Config) -> dict[str, dict[str, Pin]]:
    """By kind, then name. A pin in leoflow.yaml wins over one from a file."""
    files = pin_files(config)
    pins = {}
    for kind in SETTING_KINDS:
        written = {name: Pin(text) for name, text in config.compile.get(kind, {}).items()}
        pins[kind] = _from_file(kind, files.get(kind)) | written
    pins["calls"] = {}
    for name in config.compile.get("call_files", {}):
        file = files[f"calls.{name}"]
        pins["calls"][name] = _result_in(file, state_of("read", file))
    for name, value in config.compile.get("calls", {}).items():
        pins["calls"][name] = Pin(json.dumps(value, ensure_ascii=False))
    if "clock" in config.compile:
        pins["clock"] = {"now": Pin(in_utc(config.compile["clock"]))}
    return pins


@lru_cache(maxsize=32)
def _result_in(file: str, state: str) -> Pin:
    return Pin(read_result_file(file), from_file=True)


def pin_files(config: Config) -> dict[str, str]:
    named = {kind: config.compile.get(f"{kind}_file") for kind in ("env", "variables")}
    for call, name in config.compile.get("call_files", {}).items():
        named[f"calls.{call}"] = name
    files = {kind: os.path.normpath(os.path.join(config.root, name)) for kind, name in named.items() if name}
    for file in files.values():
        Bounds(config).require(file)
    return files


def _from_file(kind: str, file: str | None) -> dict[str, Pin]:
    if file is None:
        return {}
    return _parsed(kind, file, state_of("read", file))


@lru_cache(maxsize=32)
def _parsed(kind: str, file: str, state: str) -> dict[str, Pin]:
    """`state` is only a key, so that a file is parsed again once it has changed."""
    texts = read_env_file(file).values if kind == "env" else read_variables_file(file)
    return {name: Pin(text, from_file=True) for name, text in texts.items()}


def skipped_env_lines(config: Config) -> list[int]:
    file = pin_files(config).get("env")
    if file is None:
        return []
    return _skipped_in(file, state_of("read", file))


@lru_cache(maxsize=32)
def _skipped_in(file: str, state: str) -> list[int]:
    return read_env_file(file).skipped_lines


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
