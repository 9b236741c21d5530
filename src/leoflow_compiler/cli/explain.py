"""leoflow explain"""

from __future__ import annotations

import sys

import click

from leoflow_compiler.check.explain import describe, opening
from leoflow_compiler.check.registry import built_in_rules
from leoflow_compiler.check.team.files import rule_files
from leoflow_compiler.cli.reporting import Reporter
from leoflow_compiler.core.diagnostics import UsageError
from leoflow_compiler.pipeline.workspace import Workspace
from leoflow_compiler.project.config.model import Options
from leoflow_shim.core.suggest import did_you_mean


@click.command("explain")
@click.argument("rule", required=False)
def command(rule: str | None) -> None:
    """Say what a rule finds, and how to fix it.

    With no RULE, list them all, with the own rules of the project that holds the current folder.
    """
    if rule and rule in built_in_rules().ids:
        print(describe(built_in_rules().named(rule)))
        return
    with Reporter("text", False, sys.stderr).showing_refusals(), Workspace() as workspace:
        config = workspace.projects(Options()).config_of(".", ".")
        # Another rule may be broken.
        own = workspace.team_rules(config, only=rule if rule in rule_files(config) else None)
    rules = {one.id: one for one in (*built_in_rules().all, *own)}
    if rule is None:
        width = max(map(len, rules))
        for one in rules.values():
            print(f"{one.id:{width}}  {one.severity:7}  {opening(one)}")
    elif rule in rules:
        print(describe(rules[rule]))
    else:
        hint = did_you_mean(rule, rules, "`leoflow explain` lists them all")
        raise UsageError(f"there is no rule `{rule}`; {hint}")
