"""`compile --source`: the call that the Leoflow control plane's CLI makes to its parser."""

from __future__ import annotations

import os
import sys
from dataclasses import replace

import click

from leoflow_compiler.check.rules.no_dag import RULE as NO_DAG
from leoflow_compiler.cli.boundary import say
from leoflow_compiler.cli.options import compile_options, format_option, strict_option
from leoflow_compiler.cli.reporting import Reporter
from leoflow_compiler.core.diagnostics import Span, UsageError
from leoflow_compiler.pipeline.profiles import as_one_profile
from leoflow_compiler.pipeline.run import compile_profiles
from leoflow_compiler.project.config.model import CONTROL_PLANE_TARGET, RESOLVED_CONFIG_VARIABLE, Options
from leoflow_compiler.tools.golden.output import STANDARD_OUTPUT, Placement, deliver


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
# An argument, since the options in `--parser-cmd` come before it.
@click.argument("verb", metavar="compile", type=click.Choice(["compile"]), expose_value=False)
@click.option("--source", required=True, type=click.Path(exists=True, dir_okay=False), help="The DAG file.")
@click.option("-o", "--output", required=True, metavar="FILE|-", help="The file to write, whatever its name.")
@click.option("--image", help="The container image that runs the tasks.")
@click.option("--dag-version", help="A version for the DAG.  [default: dev]")
@strict_option
@format_option
@compile_options
def command(source: str, output: str, strict: bool, format: str, options: Options) -> int:
    """Compile one DAG to format 1.0, as the parser of the Leoflow control plane."""
    if options.target not in (None, CONTROL_PLANE_TARGET):
        raise click.UsageError(f"--source writes {CONTROL_PLANE_TARGET}; for another target, give a PATH")
    if not output:
        raise click.UsageError("--output needs a file or -")
    resolved = os.environ.get(RESOLVED_CONFIG_VARIABLE, "").strip() or None
    options = replace(options, target=CONTROL_PLANE_TARGET, resolved_config=resolved, only_main_dag=True)
    # That CLI quotes standard error when its parser fails.
    reporter = Reporter(format, strict, sys.stderr)
    with reporter.showing_refusals():
        compilation = as_one_profile(compile_profiles([source], options, across_dags=False), None)
    (result,) = compilation.files
    if compilation.files_without_dag:
        missing = NO_DAG.at(
            Span(result.file), "this file defines no DAG", "name the DAG's file as `dag_source`"
        )
        return reporter.finish(compilation, [missing])
    if result.failed:
        return reporter.finish(compilation)
    wanted, ids = compilation.configs[result.file].dag_id, [one.dag_id for one in result.artifacts]
    if len(ids) > 1 or wanted not in (None, *ids):
        problem = f"has no DAG `{wanted}`" if wanted else "has several DAGs"
        raise UsageError(f"{source} {problem}; set `dag_id` in leoflow.yaml to one of {', '.join(ids)}")
    (artifact,) = result.artifacts
    if output == STANDARD_OUTPUT:
        sys.stdout.buffer.write(artifact.text.encode())
        return reporter.finish(compilation)
    delivery = deliver([Placement(artifact, os.path.abspath(output))], only_compare=False)
    if delivery.written:
        say(f"Wrote {output}")
    return reporter.finish(compilation, delivery.diagnostics)
