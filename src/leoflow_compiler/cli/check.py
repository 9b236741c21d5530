"""leoflow check"""

from __future__ import annotations

import sys

import click

from leoflow_compiler.cli.options import compile_options, format_option, paths_argument, strict_option
from leoflow_compiler.cli.reporting import Reporter, show_progress
from leoflow_compiler.config.model import Options
from leoflow_compiler.pipeline.run import compile_paths


@click.command("check")
@paths_argument
@strict_option
@format_option
@compile_options
def command(paths: tuple[str, ...], strict: bool, format: str, options: Options) -> int:
    """Report the problems of DAG files, and write nothing.

    Each PATH is a DAG file or a folder; the default is the current folder.
    """
    reporter = Reporter(format, strict, sys.stdout)
    with reporter.showing_refusals():
        return reporter.finish(compile_paths(paths or ["."], options, show_progress))
