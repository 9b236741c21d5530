"""Runs a project's rules in a child of their own, where the DAG file can't tamper with them."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any, cast

from leoflow_compiler.check.team.files import rule_files, rule_folders
from leoflow_compiler.check.team.inside import Inputs, Use, description_of, failed, findings_of, use_rules
from leoflow_compiler.core.diagnostics import Diagnostic, Span, UsageError
from leoflow_compiler.loading.outcome import Evaluation, Job
from leoflow_compiler.loading.sandbox.process import Confine, Ended, call_in_child
from leoflow_compiler.loading.sandbox.replies import encode
from leoflow_compiler.project.config.model import Config
from leoflow_compiler.project.context import Context

# Time for the child to say where a rule was, before it is killed.
_GRACE_SECONDS = 2


def team_findings(
    evaluation: Evaluation, context: Context, confine: Confine | None
) -> tuple[list[Diagnostic], Inputs]:
    """With the paths that they depend on."""
    config = context.config
    files = {rule_id: file for rule_id, file in rule_files(config).items() if rule_id not in config.ignore}
    findings: list[Diagnostic] = []
    inputs: Inputs = set()
    if files and evaluation.dags and not config.is_migrating:
        use = partial(findings_of, evaluation=evaluation, context=context)
        findings, inputs = _in_child(files, use, config, confine)
    inputs.update(("list", folder) for folder in rule_folders(config))
    inputs.update(("read", file) for file in files.values())
    return findings, inputs


def team_descriptions(config: Config, confine: Confine | None, only: str | None) -> list[dict[str, Any]]:
    """Each rule as JSON, without its checks. Raises UsageError if one can't be loaded."""
    files = {rule_id: file for rule_id, file in rule_files(config).items() if only in (None, rule_id)}
    results, _ = _in_child(files, description_of, config, confine)
    if failures := tuple(one for one in results if isinstance(one, Diagnostic)):
        raise UsageError("; ".join(found.message for found in failures))
    return results


def _in_child(
    files: Mapping[str, str], use: Use, config: Config, confine: Confine | None
) -> tuple[list[Any], Inputs]:
    seconds = config.limits.get("seconds", Job.timeout_seconds)
    memory_mb = int(config.limits.get("memory_mb", Job.memory_mb))

    def work() -> bytes:
        return encode(use_rules(files, use, config, seconds))

    reply = call_in_child(work, seconds + _GRACE_SECONDS, memory_mb, confine)
    if not isinstance(reply, Ended):
        return cast(tuple[list[Any], Inputs], reply)
    if len(files) == 1:
        [(rule_id, file)] = files.items()
        return [failed(rule_id, Span(file), f"didn't finish ({reply.how})")], set()
    # Each runs again by itself, which shows the one at fault.
    results: list[Any] = []
    inputs: Inputs = set()
    for rule_id, file in files.items():
        more, read = _in_child({rule_id: file}, use, config, confine)
        results += more
        inputs |= read
    return results, inputs
