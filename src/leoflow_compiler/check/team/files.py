"""Where a project's rules are. As with the built-in ones, a rule's file is named after its id."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator

from leoflow_compiler.project.config.model import Config


def rule_folders(config: Config) -> list[str]:
    return [os.path.normpath(os.path.join(config.root, folder)) for folder in config.rules]


def rules_in(folder: str) -> Iterator[tuple[str, str]]:
    """Each id with its file. Helpers start with `_`, and pytest's files may lie beside the rules."""
    with contextlib.suppress(OSError):
        for file in sorted(os.listdir(folder)):
            name, suffix = os.path.splitext(file)
            is_test = name == "conftest" or name.startswith("test_")
            if suffix == ".py" and name[0].isalpha() and not is_test:
                yield name.replace("_", "-"), os.path.join(folder, file)


def rule_files(config: Config) -> dict[str, str]:
    """By id."""
    files: dict[str, str] = {}
    for folder in rule_folders(config):
        files.update(rules_in(folder))
    return files
