"""Documentation of DAGs, groups and tasks."""

from __future__ import annotations

from typing import Any

from leoflow_shim.symbolic.hooks import hooks


def documentation(doc_md: Any) -> Any:
    """A value that ends in `.md` names a file, if there is one."""
    if not isinstance(doc_md, str) or not doc_md.endswith(".md"):
        return doc_md
    try:
        with hooks.guarded(open)(doc_md, encoding="utf-8-sig") as file:
            return file.read()
    except OSError:
        return doc_md


def docstring(function: Any) -> str | None:
    text = getattr(function, "__wrapped__", function).__doc__
    return text if isinstance(text, str) else None
