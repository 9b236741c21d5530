"""The work behind the server's commands, which is too slow for a quick fix's list."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from dataclasses import replace

from leoflow_artifact.document import from_document
from leoflow_compiler.core.cache.states import digest
from leoflow_compiler.core.diagnostics import UsageError
from leoflow_compiler.core.files import write_atomically
from leoflow_compiler.pipeline.workspace import Workspace
from leoflow_compiler.project.config.model import DEFAULT_TARGET, Options
from leoflow_compiler.tools.lsp.text import decoded
from leoflow_runner.core.folders import cache_folder


def write_page(workspace: Workspace, file: str, options: Options) -> str:
    """Gives the page's path."""
    from leoflow_compiler.tools.diff.sides import Side
    from leoflow_compiler.tools.page.document import render
    from leoflow_compiler.tools.page.graph_page import graph_page

    compilation = workspace.compile([file], replace(options, target=DEFAULT_TARGET), across_dags=False)
    dags = {one.dag_id: from_document(json.loads(one.text)) for one in compilation.artifacts}
    if not dags:
        reason = "has errors" if compilation.failed else "builds no DAG"
        raise UsageError(f"there is no page, since {os.path.basename(file)} {reason}")
    page = os.path.join(cache_folder(), "pages", f"{digest(os.fsencode(file))}.html")
    os.makedirs(os.path.dirname(page), mode=0o700, exist_ok=True)
    write_atomically(page, render(graph_page(Side(dags), list(dags.values()))))
    return page


def rewrites(file: str, options: Options, unsaved: Mapping[str, bytes]) -> dict[str, tuple[str, str]]:
    """The old and the new text of each file that `leoflow fix FILE` would rewrite."""
    from leoflow_compiler.tools.fix.run import fix_paths

    outcome = fix_paths([file], replace(options, with_outlines=False), unsaved=unsaved)
    if not outcome.rewrites:
        reason = f": {outcome.left[0].message}" if outcome.left else ""
        raise UsageError(f"nothing was rewritten{reason}")
    return {path: (decoded(path, old), decoded(path, new)) for path, old, new in outcome.rewrites}
