"""Puts a syntax error at the right column."""

from __future__ import annotations

import os
import re
import warnings

_NOT_ASCII = re.compile(r"[^\x00-\x7f]")


def correct_columns(error: SyntaxError, text: str) -> None:
    """Makes them count the characters of `text`.

    Python counts bytes for some errors. For the others it measures the line on disk, which unsaved text
    needn't match. Neither matters for a copy that is all ASCII and has nothing on disk.
    """
    for copy in (_in_ascii(text), text):
        again = _error_in(copy)
        if again and again.lineno == error.lineno and _in_ascii(again.msg) == _in_ascii(error.msg):
            error.offset, error.end_offset = again.offset, again.end_offset
            return


def _in_ascii(text: str) -> str:
    return _NOT_ASCII.sub("_", text)


def _error_in(text: str) -> SyntaxError | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(text, os.devnull, "exec", dont_inherit=True)
    except SyntaxError as error:
        return error
    return None
