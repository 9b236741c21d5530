"""The one place that decides what is ignored."""

from __future__ import annotations

from collections.abc import Iterator

from leoflow_compiler.check.comments import ignore_comments
from leoflow_compiler.check.registry import RuleSet, rules_of
from leoflow_compiler.check.rule import Rule
from leoflow_compiler.core.diagnostics import Diagnostic
from leoflow_compiler.project.config.model import Config, mistake
from leoflow_compiler.targets.registry import target_of
from leoflow_shim.core.suggest import did_you_mean


def is_reported(diagnostic: Diagnostic, config: Config) -> bool:
    if diagnostic.rule in target_of(config).superseded_rules:
        return False
    if not (diagnostic.severity == "warning" or rules_of(config).named(diagnostic.rule).ignorable):
        return True
    if diagnostic.rule in config.ignore:
        return False
    return diagnostic.rule not in ignore_comments(diagnostic.file, config).by_line.get(diagnostic.line, ())


def mistakes_in_ignore(config: Config) -> Iterator[Diagnostic]:
    """The entries of `ignore:` in leoflow.yaml that can't be honoured."""
    for index, rule_id in enumerate(config.ignore):
        if reason := refusal_to_ignore(rule_id, rules_of(config)):
            yield mistake(config.span_of("ignore", index), *reason)


def refusal_to_ignore(rule_id: str, rules: RuleSet) -> tuple[str, str] | None:
    """Why a project can't ask to ignore this, as a message and its help."""
    if rule_id not in rules.ids:
        ignorable = [rule.id for rule in rules.all if _is_ignorable(rule)]
        help = did_you_mean(rule_id, rules.ids, f"these can be ignored: {', '.join(ignorable)}")
        return f"there is no rule `{rule_id}`", help
    if not _is_ignorable(rules.named(rule_id)):
        return (
            f"`{rule_id}` can't be ignored",
            "a file that has this error can't be compiled, so fix its cause",
        )
    return None


def _is_ignorable(rule: Rule) -> bool:
    return rule.severity == "warning" or rule.ignorable
