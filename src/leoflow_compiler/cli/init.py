"""leoflow init"""

from __future__ import annotations

import os
import sys

import click

from leoflow_compiler.cli.boundary import FINE, say
from leoflow_compiler.cli.reporting import show_progress
from leoflow_compiler.cli.sync import say_failures
from leoflow_compiler.core.files import write_atomically
from leoflow_compiler.core.paths import shown, work_tree_of
from leoflow_compiler.pipeline.causes import by_cause
from leoflow_compiler.project.config.model import CONFIG_NAME
from leoflow_compiler.tools.init import automation
from leoflow_compiler.tools.init.proposal import propose
from leoflow_compiler.tools.report.summary import summary


def _origin(context: click.Context, parameter: click.Parameter, text: str | None) -> automation.Origin | None:
    if text is None:
        return automation.own_origin()
    url, _, revision = text.removeprefix("git+").rpartition("@")
    if not url or not revision or ":" in revision:
        raise click.BadParameter("write it as URL@TAG or URL@COMMIT")
    return automation.Origin(url, revision)


@click.command("init")
@click.argument("folder", default=".", type=click.Path(exists=True, file_okay=False, resolve_path=True))
@click.option("--sync/--no-sync", default=True, help="Fetch what compiling needs, as `leoflow sync` does.")
@click.option("--hook/--no-hook", default=None, help=f"Also write {automation.HOOK_FILE}.")
@click.option("--workflow/--no-workflow", default=None, help=f"Also write {automation.WORKFLOW_FILE}.")
@click.option(
    "--from",
    "origin",
    metavar="URL@REV",
    callback=_origin,
    help="The git repository that those two get leoflow from.  [default: where it was installed from]",
)
def command(
    folder: str, sync: bool, hook: bool | None, workflow: bool | None, origin: automation.Origin | None
) -> int:
    """Write a leoflow.yaml for the DAGs in a folder. It overwrites nothing."""
    config = os.path.join(folder, CONFIG_NAME)
    only_automation = (hook or workflow) and os.path.lexists(config)
    proposal = None if only_automation else propose(folder, show_progress, say if sync else None)
    if proposal:
        say_failures("warning", proposal.failures)
    if proposal and _write(config, proposal.text()):
        say(summary(proposal.compilation, by_cause(proposal.compilation)))
    top = work_tree_of(folder) or folder
    for flag, wanted, name, text in [
        ("--hook", hook, automation.HOOK_FILE, automation.hook_text(origin)),
        (
            "--workflow",
            workflow,
            automation.WORKFLOW_FILE,
            automation.workflow_text(origin, os.path.relpath(folder, top)),
        ),
    ]:
        if wanted is None and sys.stdin.isatty() and sys.stderr.isatty():
            wanted = click.confirm(f"Add leoflow to {name}?", err=True)
        if wanted:
            _write(os.path.join(top, name), text)
        elif wanted is None:
            say(f"`leoflow init {flag}` writes {name}.")
    if workflow and not origin:
        say("The workflow installs what the repository variable LEOFLOW_SOURCE names; or give --from.")
    if proposal and proposal.failures:
        say("Next: `leoflow sync`, for what couldn't be fetched; then `leoflow check`.")
        if proposal.compilation.failed:
            say("If errors remain, run `leoflow init` again, which may then find more settings.")
    elif proposal and proposal.compilation.failed:
        say("Next: `leoflow check --statistics` groups the errors by cause.")
    else:
        say("Next: `leoflow check`.")
    return FINE


def _write(path: str, text: str) -> bool:
    if os.path.lexists(path):
        say(f"{shown(path)} exists and was left alone. This is what it would have held:")
        click.echo(text)
        return False
    write_atomically(path, text)
    say(f"Wrote {shown(path)}")
    return True
