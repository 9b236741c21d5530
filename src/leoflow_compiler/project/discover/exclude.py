"""The `exclude:` patterns of leoflow.yaml."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from functools import cache

from leoflow_compiler.core.paths import is_within
from leoflow_compiler.project.config.model import Config, mistake, refusal


def is_among_rules(file: str, config: Config) -> bool:
    """A rule's snippets make its file look like a DAG file."""
    return any(is_within(file, os.path.realpath(os.path.join(config.root, one))) for one in config.rules)


def is_excluded(file: str, config: Config) -> bool:
    if is_among_rules(file, config):
        return True
    if not config.exclude or not is_within(file, config.root):
        return False
    try:
        return _matcher(tuple(config.exclude))(os.path.relpath(file, config.root))
    except (ValueError, re.error) as error:
        problem = mistake(
            config.span_of("exclude"), f"this is no list of globs: {error}", "write each as in .gitignore"
        )
        raise refusal(problem) from None


@cache
def _matcher(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    from pathspec import GitIgnoreSpec

    lines = [re.sub(r"^(!?)\./", r"\1/", pattern) for pattern in patterns]
    # By default it would use RE2, which refuses some globs.
    return GitIgnoreSpec.from_lines(lines, backend="simple").match_file
