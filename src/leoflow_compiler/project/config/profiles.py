"""Lays one of `profiles:` over `compile:`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from leoflow_compiler.project.config.model import Config, pointer
from leoflow_compiler.project.config.pins import pin_files, pins_of


def with_profile(config: Config, name: str | None) -> Config:
    """Mappings are merged by name, and other values are replaced. An unknown name leaves `compile` alone."""
    files: list[str] = []
    for section in config.compile_sections().values():
        files += pin_files(replace(config, compile=section)).values()
    config = replace(config, all_pin_files=files)
    if name is None or name not in config.profiles:
        return config

    settings = _without_pins_of(config.profiles[name], config)
    for key, value in config.profiles[name].items():
        if isinstance(value, dict) and isinstance(settings.get(key), dict):
            settings[key] = {**settings[key], **value}
        else:
            settings[key] = value
    return replace(config, profile=name, compile=settings, spans=_spans_with(name, config))


def _without_pins_of(profile: Mapping[str, Any], config: Config) -> dict[str, Any]:
    """`compile`, less what the profile pins. A written pin would otherwise win over the profile's file."""
    settings = dict(config.compile)
    for kind, pins in pins_of(replace(config, compile=profile)).items():
        if isinstance(settings.get(kind), dict):
            settings[kind] = {name: text for name, text in settings[kind].items() if name not in pins}
    return settings


def _spans_with(name: str, config: Config) -> dict[str, Any]:
    """So that a finding about a setting under `compile` points at the profile that gave it."""
    spans = dict(config.spans)
    prefix = pointer(("profiles", name, ""))
    for place, span in config.spans.items():
        if place.startswith(prefix):
            spans["compile/" + place.removeprefix(prefix)] = span
    return spans
