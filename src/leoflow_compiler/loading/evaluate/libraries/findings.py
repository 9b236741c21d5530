"""Report the errors that a DAG generator swallowed, and point its findings at their definitions."""

from __future__ import annotations

import os
import re
import sys
import traceback
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from leoflow_compiler.loading.evaluate import failures
from leoflow_compiler.loading.evaluate.libraries.adjustments import WITH_OWN_SWITCHES
from leoflow_compiler.loading.evaluate.libraries.sources import sources
from leoflow_shim import api, imports
from leoflow_shim.core.findings import Finding
from leoflow_shim.core.places import Place
from leoflow_shim.core.session import session
from leoflow_shim.symbolic.files import disk

_SWALLOWED_HELP = (
    "the generator goes on without that DAG; fix its definition, or keep the generator from reading the file"
)
_swallowed: dict[BaseException, Finding] = {}


def note_caught(error: BaseException) -> None:
    """One that came of the shim might not have been raised under Airflow."""
    modules = [frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_tb(error.__traceback__)]
    subject = error.obj if isinstance(error, AttributeError) else None
    kinds = (subject if isinstance(subject, type) else type(subject)).__mro__
    if (
        not isinstance(error, Exception)
        or any(module.startswith((api.__name__, imports.__name__)) for module in modules)
        or any(kind.__module__.startswith("leoflow_shim") for kind in kinds)
    ):
        _note(error, "")


def note_logged(message: Any = "", *args: Any, **options: Any) -> None:
    if (error := sys.exception()) is not None:
        plain = type(message) is str and all(isinstance(one, str | os.PathLike) for one in args)
        _note(error, message % args if plain and message.count("%s") == len(args) > 0 else "")


def _note(error: BaseException, logged: str) -> None:
    if type(error).__name__ == "Stop":
        return
    found = failures.finding_for(error, 0)
    context = logged.replace(session.root + os.sep, "")
    own_help = found.rule != "load-error"
    _swallowed[error] = replace(
        found,
        message=f"{context}: {found.message}" if context else found.message,
        help=found.help if own_help else _SWALLOWED_HELP,
        place=session.here(),
    )


def reportable(findings: list[Finding]) -> Iterator[Finding]:
    # One that was raised again is among the findings already.
    raised = {one.cause or one.message for one in findings}
    swallowed = [one for one in _swallowed.values() if (one.cause or one.message) not in raised]
    for finding in [*findings, *swallowed]:
        if not _is_airflows_default(finding) and not _is_own_switch(finding):
            yield _with_definition(finding)


def _is_airflows_default(finding: Finding) -> bool:
    """The generator looks up a default in Airflow's configuration, as `DAG` itself does with no warning."""
    settings = finding.names("config")
    if not settings or finding.rule != "assumed-unset":
        return False
    name = re.escape(settings[0].rpartition(".")[2])
    by_library = any(re.search(f"[\"']{name}[\"']", source.text) for source in sources.values())
    return by_library and not any(re.search(rf"\b{name}\b", text) for _, text in _texts())


def _is_own_switch(finding: Finding) -> bool:
    """As `NBFORMAT_VALIDATOR` is. The artifact still records that it was taken to be unset."""
    names = finding.names("env")
    if not names or finding.rule != "assumed-unset":
        return False
    is_librarys = names[0].partition("_")[0].lower() in WITH_OWN_SWITCHES & sys.modules.keys()
    return is_librarys and not any(names[0] in text for _, text in _texts())


def _with_definition(finding: Finding) -> Finding:
    """The place is the generator's call, so show the line of YAML too, if only one has that name."""
    if not finding.argument:
        return finding
    word = re.compile(rf"(?<![\w-]){re.escape(finding.argument)}(?![\w-])")
    places = [
        Place(path, number, found.start(), number, found.end())
        for path, text in _texts()
        for number, line in enumerate(text.split("\n"), 1)
        if (found := word.search(line))
    ]
    if not places or any(place.file in session.files for place in places):
        return finding
    finding = replace(finding, help=finding.manual_help, fixable=False)
    if len(places) > 1:
        return finding
    return replace(finding, notes=(*finding.notes, ("written here", places[0])))


def _texts() -> Iterator[tuple[str, str]]:
    for path, text in disk.texts_read().items():
        if path not in sources:
            yield path, text
