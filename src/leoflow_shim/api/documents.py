"""Documentation of DAGs, groups and tasks."""

from __future__ import annotations

from typing import Any

from leoflow_shim.symbolic.changed import current
from leoflow_shim.symbolic.decorated import Decorated
from leoflow_shim.symbolic.hooks import hooks
from leoflow_shim.symbolic.value import RuntimeValue


def documentation(doc_md: Any) -> Any:
    """A value that ends in `.md` names a file, if there is one."""
    if not isinstance(doc_md, str) or not doc_md.endswith(".md"):
        return doc_md
    try:
        with hooks.guarded(open)(doc_md, encoding="utf-8-sig") as file:
            return file.read()
    except OSError:
        return doc_md


def docstring(function: Any) -> Any:
    """Text or None; a run-time value where it is that of a library's function."""
    if isinstance(function, Decorated):
        function = function.__wrapped__
    if isinstance(function, RuntimeValue):
        return function._leo_attribute("__doc__")
    text = current(function.__doc__)
    return text if isinstance(text, str | RuntimeValue) else None
