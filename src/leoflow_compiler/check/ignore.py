"""The one place that decides what is ignored."""

from __future__ import annotations

from leoflow_compiler.check.comments import ignore_comments
from leoflow_compiler.check.registry import rule_ids, rule_named
from leoflow_compiler.core.diagnostics import Diagnostic
from leoflow_compiler.core.suggest import did_you_mean
from leoflow_compiler.project.config.model import CONTROL_PLANE_TARGET, Config

# `unsupported-by-target` reports these there, without advice that wouldn't help.
_SUPERSEDED = ("unsupported-feature", "airflow2-removed")


def is_reported(diagnostic: Diagnostic, config: Config) -> bool:
    if config.target == CONTROL_PLANE_TARGET and diagnostic.rule in _SUPERSEDED:
        return False
    if not _is_ignorable(diagnostic.rule, diagnostic.severity):
        return True
    if diagnostic.rule in config.ignore:
        return False
    return diagnostic.rule not in ignore_comments(diagnostic.file, config).by_line.get(diagnostic.line, ())


def refusal_to_ignore(rule_id: str) -> tuple[str, str] | None:
    """Why a project can't ask to ignore this, as a message and its help."""
    if rule_id not in rule_ids():
        ignorable = [name for name in rule_ids() if _is_ignorable(name, rule_named(name).severity)]
        help = did_you_mean(rule_id, rule_ids(), f"these can be ignored: {', '.join(ignorable)}")
        return f"there is no rule `{rule_id}`", help
    if not _is_ignorable(rule_id, rule_named(rule_id).severity):
        return (
            f"`{rule_id}` can't be ignored",
            "a file that has this error can't be compiled, so fix its cause",
        )
    return None


def _is_ignorable(rule_id: str, severity: str) -> bool:
    return severity == "warning" or rule_named(rule_id).ignorable
