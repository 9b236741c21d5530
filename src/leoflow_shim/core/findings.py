"""The problems that are met while a DAG file runs."""

from __future__ import annotations

from dataclasses import dataclass

from leoflow_shim.core.places import Place
from leoflow_shim.core.problems import Problem


@dataclass(frozen=True)
class Finding(Problem):
    """A problem met while the file runs."""

    place: Place
    notes: tuple[tuple[str, Place], ...] = ()
    # Narrows the place, when that is a call, to this keyword argument.
    argument: str | None = None


class Stop(BaseException):
    """Ends the evaluation after an error was recorded; an `except Exception` doesn't catch it."""


def explained(error: Exception, finding: Finding) -> Exception:
    vars(error)["leoflow_finding"] = finding
    return error
