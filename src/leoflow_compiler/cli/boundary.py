"""The one place that turns an exception into a message and an exit status."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Callable

import click

from leoflow_compiler.core.diagnostics import UsageError
from leoflow_compiler.tools.report.streams import guarded_streams
from leoflow_compiler.tools.report.terminal import harmless
from leoflow_runner.core.errors import BadRequest, Refusal

FINE = 0
FAILED = 1
USAGE = 2
OUR_BUG = 3
INTERRUPTED = 130


def exit_status_of(command: Callable[[], int | None]) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Messages quote source, which the locale's encoding may not cover.
        sys.stdout.reconfigure(errors="backslashreplace")
    with guarded_streams():
        return _run(command)


def _run(command: Callable[[], int | None]) -> int:
    try:
        status = command() or FINE
        sys.stdout.flush()
    except click.ClickException as error:
        error.show()
        return USAGE
    except UsageError as error:
        say(f"error: {error}")
        return USAGE
    except Refusal as error:
        for line in f"error: {error}".split("\n"):
            say(line)
        return USAGE if isinstance(error, BadRequest) else FAILED
    except (click.Abort, KeyboardInterrupt):
        say("Interrupted.")
        return INTERRUPTED
    except OSError as error:
        if isinstance(error, FileNotFoundError) and not _has_working_directory():
            say("error: the working directory no longer exists; change to another")
            return USAGE
        say(f"error: {error.strerror or error}" + (f": {error.filename}" if error.filename else ""))
        _drop_unwritten_output()
        return FAILED
    except Exception as error:
        # Not imported here, since most commands have no use for it.
        if type(error).__module__ == "sqlite3" and type(error).__name__ in (
            "OperationalError",
            "DatabaseError",
        ):
            say(f"error: the run state can't be used: {error}")
            return FAILED
        import traceback

        traceback.print_exc()
        say("error: this is a bug in leoflow; please report it, with the traceback above")
        return OUR_BUG
    return status


def say(line: str) -> None:
    """For progress and summaries, which stay out of the results on standard output."""
    print(harmless(line), file=sys.stderr)


def _has_working_directory() -> bool:
    try:
        return bool(os.getcwd())
    except FileNotFoundError:
        return False


def _drop_unwritten_output() -> None:
    """Else Python would fail on it again when it exits, and change the status."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
