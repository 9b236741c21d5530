"""pip's requirements and constraints files."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from urllib.parse import parse_qs, unquote

from packaging.requirements import Requirement
from pip_requirements_parser import OptionParsingError, auto_decode, get_line_parser

from leoflow_compiler.core.diagnostics import Span
from leoflow_compiler.project.config.model import mistake, refusal
from leoflow_compiler.project.dependencies.indexes import Index, located
from leoflow_compiler.project.dependencies.stated import Stated

_COMMENT = re.compile(r"(^|\s)#.*")
_EDITABLE = re.compile(r"^(?:-e|--editable)[\s=]*")
_TRAILING_OPTIONS = re.compile(r"\s--?[a-zA-Z].*")
_URL = re.compile(r"[a-zA-Z][\w+.-]*://")
_LOCATION = re.compile(rf"{_URL.pattern}|file:|[.~]|[^@;\s]*/|[^@;\s]+\.(whl|zip|tar\.gz)$")
_OWN_PROJECT = re.compile(r"\./?(\[.*\])?")


def read_pip_file(file: str, stated: Stated, to: list[Requirement]) -> None:
    _PipReader(stated, to).read(file)


class _PipReader:
    """Reads a file and those that it includes, each once."""

    def __init__(self, stated: Stated, to: list[Requirement]) -> None:
        self._stated, self._to = stated, to
        self._seen: set[tuple[str, bool]] = set()

    def read(self, file: str, constraining: bool = False) -> None:
        self._stated.inputs.add(("read", file))
        if (os.path.realpath(file), constraining) in self._seen:
            return
        self._seen.add((os.path.realpath(file), constraining))
        for line, span in _logical_lines(file):
            text = _EDITABLE.sub("", line)
            if text.startswith("-"):
                self._options(text, span, constraining)
            else:
                self._requirement(_TRAILING_OPTIONS.sub("", text).strip(), span, constraining)

    def _requirement(self, text: str, span: Span, constraining: bool) -> None:
        to = self._stated.constraints if constraining else self._to
        if not _LOCATION.match(text):
            self._stated.add(text, span, to)
        elif _URL.match(text) and (name := _name_in(text)):
            self._stated.add(f"{name} @ {text}", span, to)
        elif not _OWN_PROJECT.fullmatch(text):
            message = "this requirement is a bare URL or path, so the artifact leaves it out"
            self._stated.skip(span, message, "write it as `name @ URL`")

    def _options(self, line: str, span: Span, constraining: bool) -> None:
        try:
            options = get_line_parser()(line)[1]
        except (OptionParsingError, ValueError):
            # A newer pip has more options, and none of them names a package.
            return
        for name in options.requirements:
            self._include(name, span, constraining)
        for name in options.constraints:
            if _URL.match(name):
                self._stated.constraint_urls.append(name)
            elif os.path.isfile(file := located(name, span.file)):
                self.read(file, constraining=True)
            else:
                # A deployment's path, such as /usr/local/airflow/dags/constraints.txt.
                self._stated.inputs.add(("read", file))
        indexes = self._stated.indexes
        if options.index_url:
            indexes.add(Index(located(options.index_url, span.file), "default"))
        for url in options.extra_index_urls:
            indexes.add(Index(located(url, span.file), "extra"))
        indexes.links += [located(link, span.file) for link in options.find_links]
        if line.startswith(("--no-binary", "--only-binary")):
            indexes.binary_options.append(line)
        indexes.only_links |= bool(options.no_index)

    def _include(self, name: str, named_at: Span, constraining: bool) -> None:
        if _URL.match(name):
            help = "keep a copy in the project, and name that"
            self._stated.skip(named_at, "requirements are not fetched from the network", help)
        elif os.path.isfile(file := located(name, named_at.file)):
            self.read(file, constraining)
        else:
            self._stated.inputs.add(("read", file))
            help = f"give a path relative to the folder of {os.path.basename(named_at.file)}"
            self._stated.findings.append(mistake(named_at, f"there is no requirements file `{name}`", help))


def _text_of(file: str) -> str:
    """pip also takes UTF-16, which is what `pip freeze >` writes in PowerShell."""
    try:
        with open(file, "rb") as stream:
            return str(auto_decode(stream.read()))
    except (UnicodeError, LookupError):
        raise refusal(mistake(Span(file), "the file is not UTF-8", "save it as UTF-8")) from None
    except OSError as error:
        message = f"the file can't be read: {error.strerror}"
        raise refusal(mistake(Span(file), message, "check its path and permissions")) from None


def _logical_lines(file: str) -> Iterator[tuple[str, Span]]:
    """With comments removed and continued lines joined."""
    parts: list[str] = []
    # The blank line ends a continuation that the file leaves open.
    for number, line in enumerate([*_text_of(file).splitlines(), ""], 1):
        text = _COMMENT.sub("", line).rstrip()
        parts.append(text.removesuffix("\\"))
        if not text.endswith("\\"):
            if joined := "".join(parts).strip():
                yield joined, Span(file, number - len(parts) + 1, 1, number, len(text) + 1)
            parts = []


def _name_in(url: str) -> str | None:
    address, _, fragment = url.split()[0].partition("#")
    if eggs := parse_qs(fragment).get("egg"):
        # An old spelling adds the version.
        return eggs[0].partition("==")[0]
    file = unquote(address.partition("?")[0].rpartition("/")[2])
    return file.partition("-")[0] if file.endswith(".whl") else None
