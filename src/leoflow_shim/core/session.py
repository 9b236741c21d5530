"""The state of one load of a DAG file. Each load runs in a forked process, so there is one session.

The native host uses the same object, without a load, when it builds operators to run tasks.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from inspect import CO_OPTIMIZED
from types import CodeType, FrameType
from typing import Any, NoReturn

from leoflow_shim.core.facts import Lookup
from leoflow_shim.core.findings import Finding, Stop, explained
from leoflow_shim.core.places import Handler, Line, Place, is_within, place_in
from leoflow_shim.core.problems import Severity
from leoflow_shim.core.rule_ids import RuleId

# Prefixed to the DAG file's module name, as in Airflow, so that `calendar.py` shadows nothing.
DAG_MODULE_PREFIX = "leoflow_dag_"


@dataclass
class LoadedFile:
    """A source file that runs with the guards in it."""

    # False for an installed package that runs against the shim: messages point past it, at the project.
    in_project: bool = True
    # Line ranges in which an exception would be caught, and those in which an ImportError would.
    caught: Sequence[tuple[int, int]] = ()
    import_caught: Sequence[tuple[int, int]] = ()
    handlers: Sequence[Handler] = ()
    text: str = ""
    # The line ranges of its decorators.
    decorators: Sequence[tuple[int, int]] = ()


@dataclass
class Session:
    """All that is known of the DAG file being loaded: its settings, its modules and its findings so far."""

    catalog: Lookup = field(init=False)
    file: str = ""
    root: str = ""
    # For a DAG file that runs under Airflow's name for its module, the name that it was compiled under.
    compiled_names: dict[str, str] = field(default_factory=dict)
    # By kind, then name: the text, and whether it may be a secret.
    pins: Mapping[str, Mapping[str, tuple[str, bool]]] = field(default_factory=dict)
    # Compiles source text with the guards in it, for `exec` and `eval`.
    compile_text: Callable[[Any, str], CodeType] = field(init=False)
    # Stand-ins for library functions that import or read the call stack, by dotted name.
    import_functions: dict[str, Callable[..., Any]] = field(default_factory=dict)
    # Project modules get these in place of Python's: they hold the guards and the import hook.
    builtins: dict[str, Any] = field(default_factory=dict)
    files: dict[str, LoadedFile] = field(default_factory=dict)
    module_names: set[str] = field(default_factory=set)
    findings: list[Finding] = field(default_factory=list)
    assumes: dict[str, dict[str, Any]] = field(default_factory=dict)
    # The file changed its process (the environment, an imported module), which tasks would see.
    changed_process: bool = False
    # By absolute path: the text of each file that was read and may hold secrets.
    secret_files: dict[str, str] = field(default_factory=dict)
    # The source of the project's module that an import of this dotted name would load, if there is one.
    module_text: Callable[[str], str] = field(default=lambda dotted: "")
    # The context managers and library calls under way that may stop an exception.
    open_handlers: list[Line] = field(default_factory=list)
    # Its top level is running.
    loading: bool = False
    # It looked at the call stack, which gives it its own path as `__file__` does.
    saw_own_path: bool = False
    # Classes behind the `@task` variants in use.
    decorator_uses: list[tuple[str, Place]] = field(default_factory=list)
    airflow_version: int = 3
    # `leoflow fix` is asking.
    is_migrating: bool = False
    # What Airflow 2 refuses is an error. `fix` compiles with that version's defaults alone.
    airflow2_rules: bool = False
    # Modules that the project's declared packages provide.
    declared_modules: frozenset[str] = frozenset()
    # By package, where the project pins another version than the catalog holds: words that say so.
    other_versions: Mapping[str, str] = field(default_factory=dict)
    max_tasks: int = 100_000
    # Called for each task that joins a DAG.
    on_new_task: Callable[[], None] = field(default=lambda: None)
    _pointed: Place | None = None

    def here(self) -> Place:
        """The expression that the project's code is evaluating."""
        return next(self.stack(), Place(self.file))

    @contextmanager
    def pointing_at(self, place: Place) -> Iterator[None]:
        """For work that is done late on arguments written earlier, such as those of a decorator."""
        outer, self._pointed = self._pointed, place
        try:
            yield
        finally:
            self._pointed = outer

    def stack(self) -> Iterator[Place]:
        if self._pointed:
            yield self._pointed
        for frame, loaded in self._frames():
            if loaded.in_project:
                yield place_in(frame.f_code, frame.f_lasti)

    def would_catch(self, *, imports: bool = False, only: bool = False) -> bool:
        """Whether the running code is inside a `try` that could swallow an exception, or an ImportError.

        With `only`, it must stand in that `try` itself, not in a module that is imported there.
        """
        if self.open_handlers and not imports:
            return True
        for frame, loaded in self._frames():
            ranges = loaded.caught
            if imports:
                ranges = loaded.import_caught
            if is_within(frame.f_lineno, ranges):
                return True
            if only:
                break
        return False

    def handlers(self) -> tuple[Line, ...]:
        """Those that an exception raised now could end in."""
        found = self.open_handlers[::-1]
        for frame, loaded in self._frames():
            for handler in loaded.handlers:
                if handler.first <= frame.f_lineno <= handler.last:
                    found.append(Line(frame.f_code.co_filename, handler.line))
        return tuple(found)

    def is_defining(self) -> bool:
        """Whether the running expression is a decorator, or stands in a class's body."""
        for frame, loaded in self._frames():
            in_class = frame.f_code.co_name != "<module>" and not frame.f_code.co_flags & CO_OPTIMIZED
            return in_class or is_within(frame.f_lineno, loaded.decorators)
        return False

    def _frames(self) -> Iterator[tuple[FrameType, LoadedFile]]:
        frame: FrameType | None = sys._getframe(1)
        while frame is not None:
            if loaded := self.files.get(frame.f_code.co_filename):
                yield frame, loaded
            frame = frame.f_back

    def finding(
        self,
        severity: Severity,
        rule: RuleId,
        message: str,
        help: str,
        place: Place | None = None,
        **details: Any,
    ) -> Finding:
        if place is None:
            place, *callers = [*self.stack()] or [Place(self.file)]
            if place.file != self.file and callers and "notes" not in details:
                details["notes"] = (("reached from here", callers[-1]),)
        return Finding(rule, severity, message, help, place, **details)

    def warn(self, rule: RuleId, message: str, help: str, place: Place | None = None, **details: Any) -> None:
        self.findings.append(self.finding("warning", rule, message, help, place, **details))

    def error(
        self, rule: RuleId, message: str, help: str, place: Place | None = None, **details: Any
    ) -> None:
        self.findings.append(self.finding("error", rule, message, help, place, **details))

    def stop(
        self, rule: RuleId, message: str, help: str, place: Place | None = None, **details: Any
    ) -> NoReturn:
        """Recorded before it is raised, so that no `except:` hides it."""
        self.error(rule, message, help, place, **details)
        raise Stop

    def reject(
        self,
        raised: type[Exception],
        rule: RuleId,
        message: str,
        help: str,
        place: Place | None = None,
        **details: Any,
    ) -> None:
        """Airflow raises here. Go on to find more, unless the file may be counting on the exception."""
        if self.would_catch():
            self.fail(raised, rule, message, help, place, **details)
        self.error(rule, message, help, place, **details)

    def fail(
        self,
        raised: type[Exception],
        rule: RuleId,
        message: str,
        help: str,
        place: Place | None = None,
        **details: Any,
    ) -> NoReturn:
        """Raise as Airflow would; if nothing catches it, this is the error that is reported."""
        raise explained(raised(message), self.finding("error", rule, message, help, place, **details))


session = Session()
