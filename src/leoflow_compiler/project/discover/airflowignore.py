"""`.airflowignore` files. Airflow 3 reads them as globs, and Airflow 2 as regular expressions."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from leoflow_compiler.core.diagnostics import Span
from leoflow_compiler.project.config.bounds import Bounds
from leoflow_compiler.project.config.model import Config, mistake, refusal
from leoflow_compiler.project.config.text import read_text
from leoflow_compiler.project.discover.settings import core_setting, dags_folder_of

IGNORE_NAME = ".airflowignore"


class Glob(NamedTuple):
    regex: re.Pattern[str]
    ignores: bool
    # The folder that it is relative to; None when it is tried against the last part of a path alone.
    anchor: str | None
    folders_only: bool

    def matches(self, path: str, is_folder: bool) -> bool:
        if self.folders_only and not is_folder:
            return False
        name = path.removeprefix(self.anchor).lstrip("/") if self.anchor else os.path.basename(path)
        return bool(self.regex.search(name + "/" if is_folder else name))


class Expression(NamedTuple):
    """It is searched for in a path from the DAGs folder, wherever its own file lies."""

    regex: re.Pattern[bytes]
    dags_folder: str
    ignores: bool = True

    def matches(self, path: str, is_folder: bool) -> bool:
        return bool(self.regex.search(os.fsencode(path.removeprefix(self.dags_folder).lstrip("/"))))


Pattern = Glob | Expression


def has_ignore_file(folder: str) -> bool:
    return os.path.isfile(os.path.join(folder, IGNORE_NAME))


def with_patterns_of(folder: str, inherited: Sequence[Pattern], config: Config) -> list[Pattern]:
    file = os.path.join(folder, IGNORE_NAME)
    Bounds(config).require(file)
    usual_syntax = "regexp" if config.airflow_version == 2 else "glob"
    if core_setting("dag_ignore_file_syntax", usual_syntax, config) != "regexp":
        return [*inherited, *_globs(file)]
    # Where no folder is called `dags`, the outermost of these files marks the DAGs folder.
    outer = [one.dags_folder for one in inherited if isinstance(one, Expression)]
    dags_folder = dags_folder_of(folder, config.root) or next(iter(outer), folder)
    return [*inherited, *_expressions(file, dags_folder)]


def is_ignored(path: str, is_folder: bool, patterns: Sequence[Pattern]) -> bool:
    """The last pattern to match decides."""
    for pattern in reversed(patterns):
        if pattern.matches(path, is_folder):
            return pattern.ignores
    return False


def _lines(file: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(read_text(file).split("\n"), 1):
        # Unlike git, Airflow starts a comment at any #.
        if text := re.sub(r"\s*#.*", "", line):
            yield number, text


def _globs(file: str) -> Iterator[Glob]:
    from pathspec import GitIgnoreSpec

    for number, text in _lines(file):
        if text.strip() in ("", "/"):
            continue
        try:
            patterns = GitIgnoreSpec.from_lines([text], backend="simple").patterns
        except (ValueError, re.error):
            span = Span(file, number, 1, number, len(text) + 1)
            raise refusal(mistake(span, f"`{text}` is not a glob", "write it as in .gitignore")) from None
        anchor = os.path.dirname(file) if "/" in text.rstrip("/") else None
        for pattern in patterns:
            if pattern.regex and pattern.include is not None:
                yield Glob(pattern.regex, pattern.include, anchor, text.rstrip().endswith("/"))


def _expressions(file: str, dags_folder: str) -> Iterator[Expression]:
    """Airflow 2 uses RE2, which has no look-ahead, and skips a line that RE2 refuses."""
    import re2

    quiet = re2.Options()
    quiet.log_errors = False
    for _, text in _lines(file):
        try:
            yield Expression(re2.compile(text.encode(), quiet), dags_folder)
        except re2.error:
            continue
