"""leoflow diff"""

from __future__ import annotations

import importlib
import os
import sys
from collections.abc import Sequence
from functools import partial

import click

from leoflow_artifact import archives
from leoflow_compiler.check.rules.internal_error import RULE as INTERNAL_ERROR
from leoflow_compiler.cli.boundary import FAILED, FINE, OUR_BUG
from leoflow_compiler.cli.options import compile_options
from leoflow_compiler.cli.reporting import Reporter, show_progress
from leoflow_compiler.cli.sync import sync_first, sync_option
from leoflow_compiler.core.diagnostics import UsageError
from leoflow_compiler.pipeline.causes import each_cause_once
from leoflow_compiler.pipeline.workspace import Workspace
from leoflow_compiler.project.config.model import Options
from leoflow_compiler.project.discover.files import is_source
from leoflow_compiler.tools.diff.compare import compare, narrowed
from leoflow_compiler.tools.diff.profiles import Compared, compare_profiles
from leoflow_compiler.tools.diff.revision import sides_since, work_tree_holding
from leoflow_compiler.tools.diff.sides import Side, load_side
from leoflow_compiler.tools.report.formats import write_report


@click.command("diff")
@click.argument("paths", nargs=-1, metavar="OLD NEW | --git REF [PATH]...")
@click.option("--git", "ref", metavar="REF", help="Compare the sources at this revision with the work tree.")
@click.option(
    "--format",
    type=click.Choice(["text", "json", "markdown", "html"]),
    default="text",
    show_default=True,
    help="Markdown has a graph, and fits a pull-request comment. HTML is a page to explore.",
)
@click.option("--exit-code", is_flag=True, help="Exit with 1 if there are changes.")
@sync_option
@compile_options
def command(
    paths: tuple[str, ...], ref: str | None, format: str, exit_code: bool, sync: bool, options: Options
) -> int:
    """Say what changed in the DAGs.

    OLD and NEW are each a dag.json, a DAG file, or a folder of either. With --git, each PATH is a DAG file or
    a folder; the default is the current folder.
    """
    with Reporter("text", False, sys.stderr).showing_refusals():
        if ref is None and len(paths) != 2:
            raise click.UsageError("give OLD and NEW, or --git REF")
        if ref is not None:
            # Finding the profiles reads every project under the paths, so a wrong path is refused first.
            work_tree_holding(paths)
        diff, compared = compare_profiles(paths or (".",), options, partial(_compare, ref, sync))
    # The past can't be fixed, so its errors fail nothing.
    judged = [one.old for one in compared if ref is None] + [one.new for one in compared]
    errors = [error for side in judged for error in side.errors]
    write_report(each_cause_once(errors), "text", sys.stderr)
    if format == "html":
        from leoflow_compiler.tools.page.diff_page import diff_page
        from leoflow_compiler.tools.page.document import render

        sys.stdout.write(render(diff_page(diff, compared)))
    else:
        importlib.import_module(f"leoflow_compiler.tools.diff.{format}_view").write(diff, sys.stdout)
    if any(error.rule == INTERNAL_ERROR.id for error in errors):
        return OUR_BUG
    return FAILED if any(side.failed for side in judged) or (exit_code and diff.may_differ) else FINE


def _compare(ref: str | None, sync: bool, paths: Sequence[str], options: Options) -> Compared:
    """Under one profile."""
    if ref is None:
        if sync:
            _sync(paths, options)
        old, new, notes = _named_sides(paths, options)
        return Compared(old, new, compare(old, new, notes))
    with sides_since(ref, paths, options, show_progress, _sync if sync else None) as (old, new):
        return Compared(old, new, compare(old, new))


def _sync(paths: Sequence[str], options: Options) -> None:
    sync_first(Workspace(), [path for path in paths if os.path.isdir(path) or is_source(path)], options)


def _named_sides(paths: Sequence[str], options: Options) -> tuple[Side, Side, list[str]]:
    for path in paths:
        if not archives.exists(path):
            raise UsageError(f"there is no file or folder {path}")
    old, new = sides = [load_side(path, options, show_progress) for path in paths]
    if not any(side.dags or side.failed or side.loads for side in sides):
        raise UsageError(f"neither {paths[0]} nor {paths[1]} holds a DAG")
    # A folder holds more than a DAG file, and that may hold more than an artifact.
    breadth = [2 if os.path.isdir(path) else 1 if is_source(path) else 0 for path in paths]
    if breadth[0] == breadth[1]:
        return old, new, []
    wide, narrow = (old, new) if breadth[0] > breadth[1] else (new, old)
    return old, new, narrowed(wide, narrow, whole_source=min(breadth) == 1)
