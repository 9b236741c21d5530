"""What happens when the DAG's shape needs a run-time value: a pin, an assumption, or an error."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from typing import NamedTuple, NoReturn

from leoflow_artifact.assumes import recorded, variable_for
from leoflow_shim.core.findings import explained
from leoflow_shim.core.problems import Advice, Setting, SourceKind, Subject, extended
from leoflow_shim.core.session import session
from leoflow_shim.symbolic.outcomes import may_raise

_NOUNS = {
    "env": "the environment variable {}",
    "variables": "the Airflow Variable {}",
    "config": "the Airflow setting {}",
    "connections": "the connection {}",
    "python": "{}",
    "files": "the file {}",
    "folder": "the {}",
    "imports": "the entry {} of `sys.modules`",
    "calls": "the call {}",
    "clock": "the clock",
    "random": "randomness",
    "host": "{}",
    "effect": "{}",
    "import": "{}, which isn't imported when compiling",
}
_PINNABLE = ("env", "variables", "config")
# These compute and do nothing else, and what they read of the world is known to stay a run-time value.
RUN_WELL = frozenset({"numpy", "pandas", "pydantic", "typing_extensions"})
_HELP_BY_KIND = {
    "clock": "use a fixed value here, or a template such as `{{ ds }}` in an argument",
    "random": "use a fixed value here, or draw it inside a task",
    "host": "keep what the DAG reads inside the project, or map its folder under `paths:` in leoflow.yaml",
    "effect": "store the result in a file of the project, or compute it in a task and `expand` over it",
    "import": "add the module's folder to `import_roots:` in leoflow.yaml, or list its package under "
    "`real_imports:`; else write the value in the project",
    "imports": "distinguish environments by an environment variable, which can be pinned",
    "connections": "read the connection inside a task, or use a Variable, which can be pinned",
}


class Source(NamedTuple):
    """Where a run-time value comes from. The DAG's shape may depend only on `assumable` ones."""

    kind: SourceKind
    name: str = ""
    # For a read outside the project: the absolute path.
    outside_path: str = ""

    @property
    def assumable(self) -> bool:
        if self.kind == "clock":
            return self.pin is not None
        return self.kind in (*_PINNABLE, "calls", "connections", "python", "files", "folder", "imports")

    @property
    def recorded_name(self) -> str:
        return "now" if self.kind == "clock" else self.name

    @property
    def is_secret(self) -> bool:
        return bool(self.pin and self.pin[1])

    @property
    def pin(self) -> tuple[str, bool] | None:
        if self.kind == "files":
            text = session.secret_files.get(os.path.normpath(os.path.join(session.root, self.name)))
            if text is None:
                return None
            return text, True
        own = session.pins.get(self.kind, {}).get(self.recorded_name)
        if own is None and self.kind in ("variables", "config"):
            # As Airflow takes these from its environment too.
            return session.pins.get("env", {}).get(variable_for(self.kind, self.name))
        return own

    def __str__(self) -> str:
        noun = _NOUNS[self.kind]
        if self.kind in ("host", "effect", "python", "folder"):
            return noun.format(self.name)
        return noun.format(f"`{self.name}`")


MACHINE = Source("host", "the machine that loads the file")
WORKING_DIRECTORY = Source("folder", "working directory")
CLOCK = Source("clock")
# The file raises if these are unset, so its shape can't be compiled as if they were.
required: set[Source] = set()


def is_unset(source: Source) -> bool:
    return source.kind in (*_PINNABLE, "connections") and not source.pin


def subjects_of(sources: Iterable[Source]) -> tuple[Subject, ...]:
    subjects = []
    for source in sorted(sources):
        if source.outside_path:
            subjects.append(Subject("outside-path", source.outside_path))
        else:
            subjects.append(Subject(source.kind, source.name))
    return tuple(subjects)


def _unpinned(sources: Iterable[Source]) -> list[Source]:
    return sorted(source for source in sources if source.kind in _PINNABLE and not source.pin)


def _pin_line(sources: Iterable[Source]) -> str:
    by_kind: dict[str, list[str]] = {}
    settings = []
    for source in sources:
        settings.append(Setting(("compile", source.kind, source.name), "..."))
        name = source.name
        if not name.replace(".", "_").isidentifier():
            name = json.dumps(name)
        by_kind.setdefault(source.kind, []).append(f'{name}: "..."')
    pins = []
    file_settings = []
    for kind, entries in by_kind.items():
        pins.append(kind + ": {" + ", ".join(entries) + "}")
        if kind != "config":
            file_settings.append(f"`compile.{kind}_file`")
    line = "pin it in leoflow.yaml: `compile: {" + ", ".join(pins) + "}`"
    if file_settings:
        line += ", or in the file of " + " and ".join(file_settings)
    return Advice(line, settings=settings)


def assume(sources: frozenset[Source], purpose: str) -> None:
    for source in sorted(sources):
        if source == WORKING_DIRECTORY:
            _assume_working_directory(purpose)
            continue
        known = session.assumes.setdefault(source.kind, {})
        if known.get(source.recorded_name) is not None:
            continue
        if source.pin:
            known[source.recorded_name] = recorded(*source.pin)
            # A call's real result and the real time can't be set, so a run compares with the source.
            session.changed_process |= source.kind in ("calls", "clock")
            continue
        if source.name in known:
            continue
        known[source.name] = None
        if source.kind == "files":
            continue
        if source.kind in _PINNABLE:
            help = _pin_line([source])
        else:
            help = _HELP_BY_KIND[source.kind]
        message = f"{purpose} depends on {source}; it was compiled as if that were not set"
        session.warn("assumed-unset", message, help, cause=str(source), subjects=subjects_of([source]))


def _assume_working_directory(purpose: str) -> None:
    if "host" in session.assumes:
        return
    session.assumes["host"] = {"working_directory": "."}
    session.warn(
        "assumed-working-directory",
        f"{purpose} depends on the working directory; it was compiled as if that were the project's root",
        "start the path from the file's own folder, as in `Path(__file__).parent / ...`",
        cause=str(WORKING_DIRECTORY),
    )


class _Refusal(NamedTuple):
    """Why a value can't be had when compiling."""

    blamed: list[Source]
    cause: str
    reason: str
    help: str


def _for_missing_pins(unpinned: list[Source], on_host: list[Source]) -> _Refusal:
    names = " and ".join(map(str, unpinned))
    reason = f"{names} {'have' if len(unpinned) > 1 else 'has'} no pin"
    help = _pin_line(unpinned)
    for source in on_host:
        if source.outside_path:
            reason += f", so it reads {source}"
            help = extended(help, after="; or map the folder that it leads to under `paths:`")
            return _Refusal([*unpinned, source], names, reason, help)
    return _Refusal(unpinned, names, reason, help)


def _call_pin_line(calls: Mapping[str, object]) -> str:
    entries = json.dumps(calls, ensure_ascii=False)
    return Advice(
        "pin the result in leoflow.yaml: `compile: {calls: " + entries + "}`, "
        "or name a file that holds it under `compile.call_files`",
        settings=[Setting(("compile", "calls", key), "...", form == ["..."]) for key, form in calls.items()],
    )


def _for_outside_world(sources: list[Source], calls: Mapping[str, object]) -> _Refusal:
    source = sources[0]
    help = _HELP_BY_KIND[source.kind]
    if source.kind == "import" and source.name.startswith("airflow.") and ".hooks." in source.name:
        # A hook is no module of the project's, and would need its service if it really ran.
        help = _HELP_BY_KIND["effect"]
    if source == MACHINE:
        help = f"distinguish machines by an environment variable, which can be pinned; for a path, {help}"
    if source == CLOCK and not source.pin:
        pin = Setting(("compile", "clock"), "2025-01-01T00:00:00Z")
        line = f'pin the time in leoflow.yaml: `compile: {{clock: "{pin.value}"}}`'
        help = Advice(f"{line}; or {help}", settings=[pin])
    elif all(one.kind == "import" and one.name in RUN_WELL for one in sources):
        names = ", ".join(one.name for one in sources)
        help = Advice(
            f"let it really run: add `real_imports: [{names}]` to leoflow.yaml, and run `leoflow sync`",
            settings=[Setting(("real_imports",), one.name, is_item=True) for one in sources],
        )
    elif calls and source.outside_path:
        help = extended(_call_pin_line(calls), before=f"{help}; or ")
    elif calls:
        help = extended(_call_pin_line(calls), after=f"; or {help}")
    return _Refusal([source], str(source), f"that comes from {source}", help)


def _for_failure(sources: frozenset[Source], failure: Exception | None) -> _Refusal:
    blamed = sorted(sources)
    names = " and ".join(map(str, blamed))
    raised = type(failure).__name__
    # The exception's text may quote the value.
    if not any(source.is_secret for source in sources):
        raised += f": {failure}"
    if any(source.kind in (*_PINNABLE, "calls", "clock") for source in sources):
        reason = f"with the pin of {names} that raises {raised}"
        help = "correct the pin in leoflow.yaml"
    else:
        reason = f"with {names} that raises {raised}"
        help = "correct the file, or the path that leads to it"
    return _Refusal(blamed, names, reason, help)


def refuse(
    text: str,
    sources: frozenset[Source],
    failure: Exception | None,
    purpose: str,
    calls: Mapping[str, object] | None = None,
) -> NoReturn:
    """`calls` are the entries under `compile.calls` that would make the value known."""
    unpinned = _unpinned(sources)
    beyond = sorted(source for source in sources if source.kind in _HELP_BY_KIND)
    if CLOCK in beyond and CLOCK.pin and (failure or len(beyond) > 1):
        beyond.remove(CLOCK)
    # A path built from an unset variable leads outside the project, so the pin is the fix to offer.
    if unpinned and all(source.kind == "host" for source in beyond):
        refusal = _for_missing_pins(unpinned, beyond)
    elif beyond:
        refusal = _for_outside_world(beyond, calls or {})
    else:
        refusal = _for_failure(sources, failure)
    message = f"{purpose} needs `{text}` when compiling, and {refusal.reason}"
    session.stop(
        "runtime-shape", message, refusal.help, cause=refusal.cause, subjects=subjects_of(refusal.blamed)
    )


def warn_of_effect(text: str, what: str) -> None:
    session.warn(
        "top-level-side-effect",
        f"`{text}` {what} each time the file is loaded; it wasn't done when compiling",
        "move it into a task: Airflow loads the file again every half minute",
    )


# The `or`, `and` and conditional expressions under way whose operand Python might have skipped.
speculating: set[int] = set()


def settle_inside_try(text: str, sources: frozenset[Source], failure: Exception | None) -> None:
    """Inside a `try`, whether a read raises decides which way the file goes, so that is needed now."""
    if speculating or not session.would_catch():
        return
    if not all(source.assumable for source in sources):
        may_raise(text)
        return
    assume(sources, "the path through a `try`")
    if failure:
        unpinned = _unpinned(sources)
        names = " and ".join(map(str, unpinned or sorted(sources)))
        message = f"`{text}` raises {type(failure).__name__} when compiling, since it depends on {names}"
        help = "correct the pin in leoflow.yaml, or catch the exception"
        if unpinned:
            help = _pin_line(unpinned)
        subjects = subjects_of(unpinned or sources)
        finding = session.finding("error", "runtime-shape", message, help, cause=names, subjects=subjects)
        raise explained(failure, finding)
