"""The `leoflow` command. Each subcommand is a module here with a `command`, imported only when it runs."""

from __future__ import annotations

import contextlib
import gc
import sys
from typing import NoReturn

from leoflow_compiler.pipeline.pool import early_worker

_ALWAYS_COMPILING = ("compile", "check", "run")


def main() -> NoReturn:
    # A command makes many objects and little garbage, and collecting at exit frees nothing of use.
    gc.set_threshold(200_000)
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
