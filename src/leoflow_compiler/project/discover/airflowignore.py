"""`.airflowignore` files, read as Airflow 3 reads them: globs, of which the last to match decides."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from leoflow_compiler.core.diagnostics import Span
from leoflow_compiler.project.config.model import mistake, refusal
from leoflow_compiler.project.config.text import read_text

IGNORE_NAME = ".airflowignore"


class Glob(NamedTuple):
    regex: re.Pattern[str]
    ignores: bool
    # The folder that it is relative to; None when it is tried against the last part of a path alone.
    anchor: str | None
    folders_only: bool


def read_globs(folder: str) -> list[Glob]:
    file = os.path.join(folder, IGNORE_NAME)
    if not os.path.isfile(file):
        return []
    from pathspec import GitIgnoreSpec

    globs = []
    for number, line in enumerate(read_text(file).split("\n"), 1):
        # Unlike git, Airflow starts a comment at any #.
        text = re.sub(r"\s*#.*", "", line)
        if text.strip() in ("", "/"):
            continue
        try:
            patterns = GitIgnoreSpec.from_lines([text]).patterns
        except (ValueError, re.error):
            span = Span(file, number, 1, number, len(text) + 1)
            raise refusal(mistake(span, f"`{text}` is not a glob", "write it as in .gitignore")) from None
        anchor = folder if "/" in text.rstrip("/") else None
        for pattern in patterns:
            if pattern.regex and pattern.include is not None:
                globs.append(Glob(pattern.regex, pattern.include, anchor, text.rstrip().endswith("/")))
    return globs


def is_ignored(path: str, is_folder: bool, globs: Sequence[Glob]) -> bool:
    for glob in reversed(globs):
        if glob.folders_only and not is_folder:
            continue
        name = path.removeprefix(glob.anchor).lstrip("/") if glob.anchor else os.path.basename(path)
        if glob.regex.search(name + "/" if is_folder else name):
            return glob.ignores
    return False
