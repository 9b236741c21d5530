"""The files of libraries that run with the guards in."""

from __future__ import annotations

from leoflow_compiler.loading.parse.source import SourceFile
from leoflow_shim.core.session import LoadedFile, session

sources: dict[str, SourceFile] = {}


def library_source(file: str) -> SourceFile:
    with open(file, "rb") as stream:
        source = sources[file] = SourceFile.parse(file, stream.read())
    facts = source.facts
    # A generator's `except Exception` around a whole DAG only keeps it going. Nothing counts on the
    # exception there, so a mistake inside is reported as it would be anywhere else.
    probes = [
        (first, last)
        for first, last in facts.import_caught
        if (first, last) not in facts.catch_all
        or any(first <= found.statement.lineno <= last for found in facts.imports)
    ]
    session.files[file] = LoadedFile(
        False, [one for one in facts.caught if one not in facts.catch_all], probes, text=source.text
    )
    return source
