"""pdb in a task's process. The scheduler has the terminal, so prompts and commands pass through it."""

from __future__ import annotations

import bdb
import io
import pdb
import signal
import sys
import traceback
from types import FrameType

from leoflow_runner.core.errors import is_authors
from leoflow_runner.process.channel import Channel


class _Console(io.StringIO):
    """Collects what pdb prints, and sends it along when pdb wants a command."""

    def __init__(self, channel: Channel) -> None:
        super().__init__()
        self._channel = channel

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        return str(self._channel.ask({"type": "DebuggerPrompt", "text": self._take()})["line"])

    def leave(self) -> None:
        self._channel.ask({"type": "DebuggerLeft", "text": self._take()})

    def _take(self) -> str:
        text = self.getvalue()
        self.seek(0)
        self.truncate()
        return text


class _Debugger(pdb.Pdb):
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._console = _Console(channel)
        super().__init__(stdin=self._console, stdout=self._console, nosigint=True)
        # Time spent at the prompt mustn't count against `execution_timeout`.
        signal.setitimer(signal.ITIMER_REAL, 0)

    def stop_here(self, frame: FrameType) -> bool:
        # No prompt can be sent in the middle of another request.
        if self._channel.is_busy or not super().stop_here(frame):
            return False
        if any(is_authors(caller.f_code.co_filename) for caller, _ in traceback.walk_stack(frame)):
            return True
        # A step has led out of the task's code, into the runner.
        self.set_continue()
        return False

    def set_continue(self) -> None:
        super().set_continue()
        self._console.leave()

    def set_quit(self) -> None:
        super().set_quit()
        self._console.leave()


class _PostMortem(_Debugger):
    def get_stack(self, f, t):  # type: ignore[no-untyped-def]
        """Starts at the author's last frame; `down` leads on into a library."""
        stack, start = super().get_stack(f, t)
        for index, (frame, _) in enumerate(stack):
            if is_authors(frame.f_code.co_filename):
                start = index
        return stack, start


def replace_set_trace(channel: Channel) -> None:
    """`breakpoint()` calls it too, unless PYTHONBREAKPOINT says otherwise."""

    def set_trace(*, header: str | None = None) -> None:
        debugger = _Debugger(channel)
        if header:
            debugger.message(header)
        debugger.set_trace(sys._getframe(1))

    pdb.set_trace = set_trace


def post_mortem(channel: Channel, error: BaseException) -> None:
    if isinstance(error, bdb.BdbQuit) or error.__traceback__ is None:
        return
    debugger = _PostMortem(channel)
    debugger.message("".join(traceback.format_exception_only(error)).rstrip())
    debugger.reset()
    debugger.interaction(None, error.__traceback__)
    debugger.set_quit()
