"""How the commands that compile show progress, findings and their verdict."""

from __future__ import annotations

import contextlib
import sys
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TextIO

from leoflow_compiler.check.rules.internal_error import RULE as INTERNAL_ERROR
from leoflow_compiler.cli.boundary import FAILED, FINE, OUR_BUG, say
from leoflow_compiler.core.diagnostics import Diagnostic, UsageError
from leoflow_compiler.core.paths import shown
from leoflow_compiler.pipeline.causes import by_cause
from leoflow_compiler.pipeline.results import Compilation, has_errors, in_order
from leoflow_compiler.tools.report.formats import write_report
from leoflow_compiler.tools.report.streams import unguarded
from leoflow_compiler.tools.report.summary import summary

_TERMINAL_SECONDS, _LOG_SECONDS = 0.1, 3


class Reporter(NamedTuple):
    format: str
    strict: bool
    stream: TextIO
    statistics: bool = False

    @contextlib.contextmanager
    def showing_refusals(self) -> Iterator[None]:
        """Report the located mistakes of a UsageError in the chosen format, on its way to the boundary."""
        try:
            yield
        except UsageError as error:
            write_report(
                in_order(error.diagnostics), self.format, sys.stderr if self.format == "text" else self.stream
            )
            raise

    def finish(self, compilation: Compilation, more: Sequence[Diagnostic] = (), outcome: str = "") -> int:
        """Report everything, and give the exit status."""
        diagnostics = by_cause(compilation, [*compilation.diagnostics, *more])
        if self.statistics:
            from leoflow_compiler.tools.report.statistics import write_statistics

            write_statistics(compilation, self.format, self.stream)
        else:
            write_report(diagnostics, self.format, self.stream)
        # A machine format on standard error must be alone there.
        if self.format == "text" or self.stream is not sys.stderr:
            for folder in compilation.unreadable_folders:
                say(f"Skipped {shown(folder)}, which can't be read.")
            say(summary(compilation, diagnostics, outcome))
        if any(found.rule == INTERNAL_ERROR.id for found in diagnostics):
            return OUR_BUG
        return FAILED if has_errors(diagnostics) or (self.strict and diagnostics) else FINE


class _Progress:
    """A terminal gets one line that is rewritten, and a log gets one line if the wait is long."""

    def __init__(self) -> None:
        self._last_shown = time.monotonic()
        self._logged = False

    def __call__(self, done: int, total: int) -> None:
        line, waited = f"Compiling: {done} of {total} files", time.monotonic() - self._last_shown
        stream = unguarded(sys.stderr)
        on_terminal = stream.isatty()
        if done == total:
            stream.write(f"\r{' ' * len(line)}\r" if on_terminal else "")
        elif on_terminal and waited >= _TERMINAL_SECONDS:
            self._last_shown += waited
            stream.write(f"\r{line}")
        elif not on_terminal and not self._logged and waited >= _LOG_SECONDS:
            self._logged = True
            stream.write(f"Compiling {total} files\n")
        stream.flush()


show_progress = _Progress()
