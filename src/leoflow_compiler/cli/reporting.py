"""How the commands that compile show progress, findings and their verdict."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TextIO

from leoflow_compiler.check.rules.internal_error import RULE as INTERNAL_ERROR
from leoflow_compiler.cli.boundary import FAILED, FINE, OUR_BUG, say
from leoflow_compiler.diagnostics import Diagnostic, UsageError
from leoflow_compiler.paths import shown
from leoflow_compiler.pipeline.results import Compilation, has_errors, in_order
from leoflow_compiler.report.formats import write_report
from leoflow_compiler.report.summary import summary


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
        diagnostics = in_order([*compilation.diagnostics, *more])
        if self.statistics:
            from leoflow_compiler.report.statistics import write_statistics

            write_statistics(compilation, self.format, self.stream)
        else:
            write_report(diagnostics, self.format, self.stream)
        # A machine format on standard error must be alone there.
        if self.format == "text" or self.stream is not sys.stderr:
            for folder in compilation.unreadable_folders:
                say(f"Passed over {shown(folder)}, which can't be read.")
            say(summary(compilation, diagnostics, outcome))
        if any(found.rule == INTERNAL_ERROR.id for found in diagnostics):
            return OUR_BUG
        return FAILED if has_errors(diagnostics) or (self.strict and diagnostics) else FINE


def show_progress(done: int, total: int) -> None:
    if sys.stderr.isatty():
        line = f"Compiling: {done} of {total} files"
        sys.stderr.write(f"\r{line}" if done < total else f"\r{' ' * len(line)}\r")
        sys.stderr.flush()
