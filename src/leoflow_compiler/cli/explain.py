"""leoflow explain"""

from __future__ import annotations

import click

from leoflow_compiler.check.explain import describe, opening
from leoflow_compiler.check.registry import built_in_rules
from leoflow_compiler.core.diagnostics import UsageError
from leoflow_shim.core.suggest import did_you_mean


@click.command("explain")
@click.argument("rule", required=False)
def command(rule: str | None) -> None:
    """Say what a rule finds, and how to fix it.

    With no RULE, list them all.
    """
    rules = built_in_rules()
    if rule is None:
        width = max(map(len, rules.ids))
        for one in rules.all:
            print(f"{one.id:{width}}  {one.severity:7}  {opening(one)}")
    elif rule in rules.ids:
        print(describe(rules.named(rule)))
    else:
        hint = did_you_mean(rule, rules.ids, "`leoflow explain` lists them all")
        raise UsageError(f"there is no rule `{rule}`; {hint}")
