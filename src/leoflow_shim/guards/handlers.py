"""What can stop an exception: `except` clauses, context managers, futures and `hasattr`."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable, Iterator
from typing import Any

from leoflow_shim.core.places import Line
from leoflow_shim.core.session import session
from leoflow_shim.guards.function_uses import uses_of
from leoflow_shim.guards.ownership import is_projects_class
from leoflow_shim.symbolic.assumptions import Source
from leoflow_shim.symbolic.changed import current, tainted
from leoflow_shim.symbolic.outcomes import Supposed
from leoflow_shim.symbolic.value import RuntimeValue, unknown


def _unknown_error(error: Supposed) -> RuntimeValue:
    return unknown(f"<an exception of {error.name}>", Source("effect", f"an exception of `{error.name}`"))


def exception_classes(handled: Any, line: int) -> Any:
    """A class from a package that we don't import can't have been raised, unless that is being supposed."""
    error = sys.exception()
    if isinstance(error, Supposed):
        if error.handler not in (None, (sys._getframe(1).f_code.co_filename, line)):
            return ()
        tainted[id(error)] = (error, _unknown_error(error))
        return Supposed
    if isinstance(handled, tuple):
        return tuple(kind for kind in handled if not isinstance(kind, RuntimeValue))
    return () if isinstance(handled, RuntimeValue) else handled


class _Swallowing:
    """A context manager that may stop an exception, and so is a handler while its block runs."""

    def __init__(self, real: Any, handler: Line) -> None:
        self._real, self._handler = real, handler

    def __enter__(self) -> Any:
        entered = type(self._real).__enter__(self._real)
        self._is_handler = _may_swallow(self._real)
        if self._is_handler:
            session.open_handlers.append(self._handler)
        return entered

    def __exit__(self, kind: Any, error: Any, traceback: Any) -> Any:
        if self._is_handler:
            session.open_handlers.remove(self._handler)
        is_chosen = isinstance(error, Supposed) and error.handler == self._handler
        if type(self._real) is contextlib.suppress:
            taken = exception_classes(self._real._exceptions, 0)  # type: ignore[attr-defined]
            return is_chosen or isinstance(error, taken)
        if is_chosen:
            # Whichever `except` clause the manager has may take it.
            error.handler = None
        return type(self._real).__exit__(self._real, kind, error, traceback) or is_chosen


def _may_swallow(manager: Any) -> bool:
    if isinstance(manager, contextlib._GeneratorContextManager):
        frame = manager.gen.gi_frame  # type: ignore[attr-defined]
        loaded = session.files.get(frame.f_code.co_filename)
        return bool(loaded and any(one.first <= frame.f_lineno <= one.last for one in loaded.handlers))
    leave = type(manager).__exit__
    if getattr(leave, "__builtins__", None) is session.builtins:
        return uses_of(leave.__code__, leave.__code__.co_filename).returns
    return isinstance(manager, contextlib.suppress | contextlib.ExitStack)


def managing(manager: Any, line: int) -> Any:
    """What a `with` statement enters."""
    manager = current(manager)
    file = sys._getframe(1).f_code.co_filename
    is_candidate = type(manager).__module__ == "contextlib" or is_projects_class(type(manager))
    if not (is_candidate and hasattr(type(manager), "__exit__")):
        return manager
    return _Swallowing(manager, Line(file, line))


@contextlib.contextmanager
def _handling_here() -> Iterator[Line]:
    place = session.here()
    session.open_handlers.append(handler := Line(place.file, place.line))
    try:
        yield handler
    finally:
        session.open_handlers.remove(handler)


def or_if_it_raises(attempt: Callable[[], Any], otherwise: Callable[[Supposed], Any]) -> Any:
    """For a library function that runs the project's code and takes its exceptions."""
    with _handling_here() as handler:
        try:
            return attempt()
        except Supposed as error:
            if error.handler != handler:
                raise
            return otherwise(error)


def thread_pool(*args: Any, **kwargs: Any) -> Any:
    """It runs each function at once, so that nothing depends on which thread is quicker."""
    from concurrent.futures import Executor, Future

    class ThreadPoolExecutor(Executor):
        def submit(self, fn: Any, /, *args: Any, **kwargs: Any) -> Future[Any]:
            future: Future[Any] = Future()
            try:
                or_if_it_raises(lambda: future.set_result(fn(*args, **kwargs)), future.set_exception)
            except Exception as error:
                future.set_exception(error)
            return future

    return ThreadPoolExecutor()
