"""What `breakpoint()` and a failure do in a task's process. The debugger is imported only on a terminal."""

from __future__ import annotations

import os
import sys

from leoflow_runner.process.channel import Channel, Message


def set_up_breakpoints(job: Message, channel: Channel) -> None:
    if job.get("terminal"):
        from leoflow_runner.process.debugger import replace_set_trace

        replace_set_trace(channel)
    elif "PYTHONBREAKPOINT" not in os.environ:
        sys.breakpointhook = _refuse_breakpoint


def debug_failure(job: Message, channel: Channel, error: BaseException | None) -> None:
    """For `--pdb`. A task that was told to stop hasn't failed by itself."""
    if job.get("pdb") and error is not None and not isinstance(error, SystemExit):
        from leoflow_runner.process.debugger import post_mortem

        post_mortem(channel, error)


def _refuse_breakpoint(*args: object, **kwargs: object) -> None:
    raise RuntimeError("breakpoint() needs a terminal; remove it, or skip it with PYTHONBREAKPOINT=0")
