"""Turns an exception that left the DAG file into a located finding."""

from __future__ import annotations

import dis
import os
import re
import sys
import traceback

from leoflow_compiler.loading.capture.secrets import saw_secrets
from leoflow_compiler.loading.evaluate.certainty import doubt_about
from leoflow_shim.core.findings import Finding
from leoflow_shim.core.places import Place, place_in
from leoflow_shim.core.rule_ids import RuleId
from leoflow_shim.core.session import session
from leoflow_shim.symbolic.assumptions import subjects_of
from leoflow_shim.symbolic.files import SideEffect, disk, within
from leoflow_shim.symbolic.state import Opaque

# A pattern in the exception's text, then a better message and the help.
_KNOWN = (
    (
        r"unsupported operand type\(s\) for (>>|<<): '(list|tuple)' and '(list|tuple)'",
        "a list can't be wired to a list",
        "use `cross_downstream(first, second)` to put each task before all of the others, or "
        "`chain(first, second)` to pair them up",
    ),
    (
        r"unsupported operand type\(s\) for (>>|<<): .*'(TaskDecorator|GroupFactory)'",
        "a decorated function is wired without being called",
        "call it, to make the task: add `()`",
    ),
    (
        r"unsupported operand type.*'(Plain|Combined)XComArg'|not \"PlainXComArg\"",
        "a task's result is used in an expression, but it doesn't exist until the task has run",
        "do this inside another task, or in a template",
    ),
)


def finding_for(error: BaseException, memory_mb: int) -> Finding:
    if explained := vars(error).get("leoflow_finding"):
        return explained  # type: ignore[no-any-return]
    places = _places(error)
    place = places[-1] if places else Place(session.file)
    notes = (("reached from here", places[0]),) if places and places[0].file != place.file else ()
    if isinstance(error, SyntaxError):
        return _syntax(error, places)
    rule, message, help = _described(error, memory_mb)
    subjects = subjects_of(error.sources) if isinstance(error, Opaque) else ()
    return Finding(rule, "error", message, help, place, notes, cause=message, subjects=subjects)


def out_of_memory(memory_mb: int) -> tuple[RuleId, str, str]:
    help = "move the work into a task, or raise `limits.memory_mb` in leoflow.yaml"
    return "limit-exceeded", f"loading this file takes more than {memory_mb} MB of memory", help


def _described(error: BaseException, memory_mb: int) -> tuple[RuleId, str, str]:
    if isinstance(error, MemoryError):
        return out_of_memory(memory_mb)
    if isinstance(error, RecursionError):
        return (
            "limit-exceeded",
            "this recurses or nests too deeply",
            "use a loop, or `chain` for a long row of tasks",
        )
    if isinstance(error, SystemExit):
        help = (
            'put this under `if __name__ == "__main__":`, or list a script under `exclude:` in leoflow.yaml'
        )
        return "load-error", "the file exits while it loads", help
    if isinstance(error, SideEffect):
        return "runtime-shape", f"this {error.what}, which isn't done when compiling", "move it into a task"
    if isinstance(error, Opaque):
        sources = " and ".join(map(str, sorted(error.sources)))
        help = "pass the value on as it is, or keep what the DAG reads inside the project"
        return "runtime-shape", f"this needs a value that comes from {sources}", help
    try:
        text = str(error)
    except Opaque:
        text = "(its text is known only at run time)"
    except Exception:
        # The project's own `__str__` failed.
        text = ""
    for pattern, message, help in _KNOWN:
        if re.search(pattern, text):
            return "invalid-wiring", message, help
    if isinstance(error, ImportError):
        text = text.replace(os.path.join(session.root, ""), "")
        return "load-error", text, _import_help(error)
    return "load-error", f"{type(error).__name__}: {text}".removesuffix(": "), _general_help(error)


def _import_help(error: ImportError) -> str:
    library = _library_raising(error)
    missing = (error.name or "").partition(".")[0]
    if library is None:
        return "check the spelling, and `import_roots:` in leoflow.yaml"
    if isinstance(error, ModuleNotFoundError) and error.name == missing:
        return (
            f"`{library}` needs it, and didn't bring it: declare its package, list `{missing}` under "
            "`real_imports:` in leoflow.yaml too, and run `leoflow sync`"
        )
    return (
        f"`{library}` imports this, so the versions of the packages don't go together; pin them as they are "
        "deployed, and run `leoflow sync`"
    )


def _library_raising(error: ImportError) -> str | None:
    """The installed package whose own import statement failed."""
    for frame, _ in reversed(list(traceback.walk_tb(error.__traceback__))):
        package: str = frame.f_globals.get("__name__", "").partition(".")[0]
        if package.startswith("leoflow_") or package in sys.stdlib_module_names:
            continue
        # A name that it hands to `import_module` may come from the project's files.
        is_statement = dis.opname[frame.f_code.co_code[frame.f_lasti]].startswith("IMPORT_")
        loaded = session.files.get(frame.f_code.co_filename)
        if is_statement and within(frame.f_code.co_filename, disk.installed):
            return None if loaded and loaded.in_project else package
        return None
    return None


def _general_help(error: BaseException) -> str:
    if doubt := doubt_about(error):
        return (
            f"leoflow can't tell whether Airflow fails here too, since this may come of {doubt}; "
            "`leoflow verify` asks a real Airflow"
        )
    if isinstance(error, FileNotFoundError):
        return (
            "Airflow would fail too without that file: correct the path; or, if a build step makes it, run "
            "that before compiling"
        )
    return "Airflow would fail to load the file in the same way; fix it here"


def _places(error: BaseException) -> list[Place]:
    found = []
    step = error.__traceback__
    while step is not None:
        loaded = session.files.get(step.tb_frame.f_code.co_filename)
        if loaded and loaded.in_project:
            found.append(place_in(step.tb_frame.f_code, step.tb_lasti))
        step = step.tb_next
    return found


def _syntax(error: SyntaxError, importers: list[Place]) -> Finding:
    in_file = error.filename and not error.filename.startswith("<")
    if not in_file and importers:
        return Finding("syntax-error", "error", error.msg, _general_help(error), importers[-1])
    if error.filename in session.secret_files and importers:
        where = f"{os.path.relpath(str(error.filename), session.root)}:{error.lineno}"
        return Finding("syntax-error", "error", f"Python can't read {where}", "fix it there", importers[-1])
    line, column = error.lineno or 1, max((error.offset or 1) - 1, 0)
    end = (error.end_lineno or line, max((error.end_offset or 0) - 1, column + 1))
    place = Place(str(error.filename) if in_file else session.file, line, column, *end)
    notes = (("imported from here", importers[-1]),) if importers else ()
    return Finding(
        "syntax-error", "error", error.msg, "Python can't read this file; fix it here", place, notes
    )


def is_ours(error: BaseException) -> bool:
    """Whether it was raised with none of the project's code running, which makes it our bug."""
    return not isinstance(error, SyntaxError | MemoryError | RecursionError) and not _places(error)


def described(error: BaseException) -> str:
    # A traceback quotes our own source, which the guard would refuse to read.
    disk.guarding = False
    return trace_of(error, with_text=not saw_secrets())


def trace_of(error: BaseException, *, with_text: bool) -> str:
    """The frames show only source, but an exception's text may quote any value."""
    if with_text:
        return "".join(traceback.format_exception(error))
    frames = "".join(traceback.format_tb(error.__traceback__))
    return f"Traceback (most recent call last):\n{frames}{type(error).__name__}\n"
