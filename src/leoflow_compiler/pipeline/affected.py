"""The DAG files that a change to some files may affect."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import replace

from leoflow_compiler.core.paths import folders_up_from
from leoflow_compiler.pipeline.results import Compilation, FileResult


def only_affected(compilation: Compilation, changed: Iterable[str]) -> Compilation:
    files = {
        os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path)) for path in changed
    }
    # A file may have been deleted with its folder.
    folders = {next(filter(os.path.isdir, folders_up_from(os.path.dirname(file)))) for file in files}
    folders.update(map(os.path.dirname, files))

    def is_affected(result: FileResult) -> bool:
        config = compilation.configs[result.file]
        used = {
            result.file,
            config.file,
            config.baseline and os.path.normpath(os.path.join(config.root, config.baseline)),
        }
        return not files.isdisjoint(used) or any(
            path in (folders if access == "list" else files) for access, path in result.inputs
        )

    results = tuple(filter(is_affected, compilation.files))
    findings = {found for result in results for found in result.diagnostics}
    return replace(compilation, files=results, accepted=compilation.accepted & findings)
