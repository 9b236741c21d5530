"""Requirements as written in leoflow.yaml and in pip's requirements files."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from urllib.parse import parse_qs, unquote

from packaging.requirements import InvalidRequirement, Requirement

from leoflow_compiler.core.diagnostics import Diagnostic, Span
from leoflow_compiler.project.config.model import Config, mistake
from leoflow_compiler.project.config.text import read_text

_COMMENT = re.compile(r"(^|\s)#.*")
_INCLUDE = re.compile(r"(?:-r|--requirement)[\s=]*(.+)")
_EDITABLE = re.compile(r"^(?:-e|--editable)[\s=]*")
_TRAILING_OPTIONS = re.compile(r"\s--?[a-zA-Z].*")
_URL = re.compile(r"[a-zA-Z][\w+.-]*://")
_LOCATION = re.compile(rf"{_URL.pattern}|file:|[.~]|[^@;\s]*/|[^@;\s]+\.(whl|zip|tar\.gz)$")
_OWN_PROJECT = re.compile(r"\./?(\[.*\])?")


def read_requirements(config: Config, files: set[str] | None = None) -> Iterator[Requirement | Diagnostic]:
    """Each requirement, or what is wrong with it. The files that are read are added to `files`."""
    for index, text in enumerate(config.dependencies or ()):
        yield _parse(text, config.span_of("dependencies", index))
    if config.requirements:
        yield from _included(
            config.requirements, config.span_of("requirements"), set() if files is None else files
        )


def _parse(text: str, span: Span) -> Requirement | Diagnostic:
    try:
        requirement = Requirement(text)
    except InvalidRequirement as error:
        reason = str(error).partition("\n")[0]
        return mistake(span, f"invalid requirement: {reason}", "write it as `pandas>=2` or `name @ URL`")
    if requirement.url:
        requirement.url = without_credentials(requirement.url)
    return requirement


def without_credentials(url: str) -> str:
    """A token may be the user, the password or in the query. An ssh user is only a name."""
    scheme, separator, rest = url.partition("://")
    if not separator:
        return url
    authority, slash, path = rest.partition("/")
    login, _, host = authority.rpartition("@")
    if ":" in host and not re.fullmatch(r"(\[.*\]|[^:]*)(:\d*)?", host) and "@" in path:
        # What follows the colon is no port, so it starts a password that has a slash in it.
        return without_credentials(f"{scheme}://{path.partition('@')[2]}")
    user = login.partition(":")[0] + "@" if login and scheme.endswith("ssh") else ""
    return re.sub(r"\?[^#]*", "", f"{scheme}://{user}{host}{slash}{path}")


def _included(name: str, named_at: Span, seen: set[str]) -> Iterator[Requirement | Diagnostic]:
    file = os.path.normpath(os.path.join(os.path.dirname(named_at.file), name))
    if _URL.match(name):
        help = "keep a copy in the project, and name that"
        yield _skipped(named_at, "requirements are not fetched from the network", help)
    elif not os.path.isfile(file):
        help = f"give a path relative to the folder of {os.path.basename(named_at.file)}"
        yield mistake(named_at, f"there is no requirements file `{name}`", help)
    elif os.path.realpath(file) not in seen:
        seen.update([file, os.path.realpath(file)])
        for line, span in logical_lines(file):
            yield from _entries(line, span, seen)


def logical_lines(file: str) -> Iterator[tuple[str, Span]]:
    """With comments removed and continued lines joined."""
    parts: list[str] = []
    # The blank line ends a continuation that the file leaves open.
    for number, line in enumerate([*read_text(file).split("\n"), ""], 1):
        text = _COMMENT.sub("", line).rstrip()
        parts.append(text.removesuffix("\\"))
        if not text.endswith("\\"):
            if joined := "".join(parts).strip():
                yield joined, Span(file, number - len(parts) + 1, 1, number, len(text) + 1)
            parts = []


def _entries(line: str, span: Span, seen: set[str]) -> Iterator[Requirement | Diagnostic]:
    if include := _INCLUDE.fullmatch(line):
        yield from _included(include[1].strip("\"'"), span, seen)
        return
    text = _TRAILING_OPTIONS.sub("", _EDITABLE.sub("", line)).strip()
    # Constraints and pip's other options say how to install, not what.
    if text.startswith("-") or _OWN_PROJECT.fullmatch(text):
        return
    if not _LOCATION.match(text):
        yield _parse(text, span)
    elif _URL.match(text) and (name := _name_in(text)):
        yield _parse(f"{name} @ {text}", span)
    else:
        message = "this requirement is a bare URL or path, so the artifact leaves it out"
        yield _skipped(span, message, "write it as `name @ URL`")


def _skipped(span: Span, message: str, help: str) -> Diagnostic:
    return Diagnostic("skipped-requirement", "warning", message, help, span)


def _name_in(url: str) -> str | None:
    address, _, fragment = url.split()[0].partition("#")
    if eggs := parse_qs(fragment).get("egg"):
        # An old spelling adds the version.
        return eggs[0].partition("==")[0]
    file = unquote(address.partition("?")[0].rpartition("/")[2])
    return file.partition("-")[0] if file.endswith(".whl") else None
