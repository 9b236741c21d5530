"""leoflow lsp"""

from __future__ import annotations

import gc
import importlib.util

import click

from leoflow_compiler.cli.boundary import FINE
from leoflow_compiler.cli.options import compile_options
from leoflow_compiler.core.diagnostics import UsageError
from leoflow_compiler.project.config.model import Options


@click.command("lsp")
@click.option("--stdio", is_flag=True, expose_value=False, hidden=True, help="Some clients always pass this.")
@compile_options
def command(options: Options) -> int:
    """Serve an editor, with the Language Server Protocol on standard input and output."""
    if importlib.util.find_spec("pygls") is None:
        raise UsageError("the language server needs pygls; install leoflow with its extra, `leoflow[lsp]`")
    from leoflow_compiler.tools.lsp.server import serve

    # Other commands end before their garbage matters, and collect it rarely.
    gc.freeze()
    gc.set_threshold(700)
    serve(options)
    return FINE
