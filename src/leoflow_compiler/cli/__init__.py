"""The `leoflow` command. Each subcommand is a module here with a `command`, imported only when it runs."""

from __future__ import annotations

import contextlib
import gc
import os
import signal
import sys
from typing import NoReturn

from leoflow_compiler.pipeline.pool import early_worker

_ALWAYS_COMPILING = ("compile", "check", "diff", "fix", "run")


def _replace_closed_streams() -> None:
    """Else the next file that is opened would take the place of one."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            os.set_inheritable(null := os.open(os.devnull, os.O_RDWR), True)
            setattr(sys, name, os.fdopen(null, mode))


def main() -> NoReturn:
    # A command makes many objects and little garbage, and collecting at exit frees nothing of use.
    gc.set_threshold(500_000)
    _replace_closed_streams()
    # Workers have a session of their own, so they end only if we live to end them. `nohup` is respected.
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    with contextlib.ExitStack() as stack:
        stack.callback(gc.freeze)
        # Ahead of the imports below, since a worker takes longer to load than they do.
        if sys.argv[1:] and sys.argv[1] in _ALWAYS_COMPILING:
            # The pool tries again, where a failure is reported.
            with contextlib.suppress(OSError):
                stack.enter_context(early_worker())
        from leoflow_compiler.cli.boundary import exit_status_of
        from leoflow_compiler.cli.group import leoflow

        sys.exit(exit_status_of(lambda: leoflow.main(prog_name="leoflow", standalone_mode=False)))
