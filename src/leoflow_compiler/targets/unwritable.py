"""What the plain fields of a DAG may hold, and a JSON file in UTF-8 can't."""

from __future__ import annotations

from leoflow_artifact.document import to_document
from leoflow_artifact.values import is_unicode, walk
from leoflow_compiler.core.diagnostics import Diagnostic
from leoflow_compiler.loading.outcome import BuiltDag

# Python prints no integer of more than 4,300 digits.
_MOST_BITS = 14_000


def why_unwritable(built: BuiltDag) -> Diagnostic | None:
    for value in walk(to_document(built.dag)):
        if isinstance(value, int) and value.bit_length() > _MOST_BITS:
            message = "a setting of this DAG or of a task is a number with thousands of digits"
            return _unsupported(built, message, "use a smaller number")
        for text in value if isinstance(value, dict) else [value]:
            if isinstance(text, str) and not is_unicode(text):
                message = f"{text[:200]!a} can't be written, since it is not UTF-8"
                return _unsupported(built, message, "rename the file or setting that has this name")
    return None


def _unsupported(built: BuiltDag, message: str, help: str) -> Diagnostic:
    return Diagnostic("unsupported-value", "error", message, help, built.span)
