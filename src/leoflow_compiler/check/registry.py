"""Finds the rules by their file names, and imports only those that are asked for."""

from __future__ import annotations

import importlib
import os
from functools import cache

from leoflow_compiler.check import project_rules, rules
from leoflow_compiler.check.rule import Rule


@cache
def _modules() -> dict[str, str]:
    return {
        name.replace("_", "-"): f"{package.__name__}.{name}"
        for package in (rules, project_rules)
        for name, suffix in map(os.path.splitext, os.listdir(package.__path__[0]))
        if suffix == ".py" and name[0].isalpha()
    }


def rule_ids() -> list[str]:
    return sorted(_modules())


def rule_named(rule_id: str) -> Rule:
    rule: Rule = importlib.import_module(_modules()[rule_id]).RULE
    return rule


@cache
def all_rules() -> tuple[Rule, ...]:
    return tuple(map(rule_named, rule_ids()))


@cache
def rules_across_dags() -> tuple[Rule, ...]:
    return tuple(
        rule_named(name) for name in rule_ids() if _modules()[name].startswith(project_rules.__name__)
    )
