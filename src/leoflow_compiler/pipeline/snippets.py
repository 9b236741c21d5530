"""Tries a project's own rules on their snippets."""

from __future__ import annotations

import os
import shutil
import tempfile
import textwrap
from collections.abc import Iterator
from pathlib import Path

from leoflow_compiler.check.rule import Rule, Snippet
from leoflow_compiler.check.team.files import rule_files, rule_folders
from leoflow_compiler.core.diagnostics import Diagnostic, UsageError
from leoflow_compiler.pipeline.workspace import Workspace
from leoflow_compiler.project.config.model import CONFIG_NAME, Config, Options


def snippet_failures(workspace: Workspace, config: Config) -> list[str]:
    """A line for each snippet that doesn't give what its rule says. Raises UsageError for a broken rule."""
    rules = workspace.team_rules(config)
    if not rules:
        raise UsageError(f"the project has no rules; name their folder under `rules:` in {CONFIG_NAME}")
    failures = []
    for rule in rules:
        for kind, snippets in (("valid", rule.valid), ("invalid", rule.invalid)):
            if not snippets:
                failures.append(f"{rule.id} has no {kind} snippet")
            for number, snippet in enumerate(snippets, 1):
                assert isinstance(snippet, Snippet)
                diagnostics = _compile(workspace, rule, snippet, config)
                for fault in _faults(rule, diagnostics, is_valid=kind == "valid"):
                    failures.append(f"{rule.id}, {kind} snippet {number}: {fault}")
    return failures


def _faults(rule: Rule, diagnostics: list[Diagnostic], is_valid: bool) -> Iterator[str]:
    for found in diagnostics:
        is_wanted = found.rule == rule.id and not is_valid
        if not is_wanted and (found.rule == rule.id or found.severity == "error"):
            yield f"{os.path.basename(found.file)}:{found.line}: {found.rule}: {found.message}"
    if not is_valid and all(found.rule != rule.id for found in diagnostics):
        yield "the rule finds nothing"


def _compile(workspace: Workspace, rule: Rule, snippet: Snippet, config: Config) -> list[Diagnostic]:
    """In a project of its own, with a copy of the rules' folders and only this rule in force."""
    with tempfile.TemporaryDirectory(prefix="leoflow-snippet-") as root:
        copies = []
        for folder in rule_folders(config):
            copies.append(os.path.relpath(folder, config.root).replace(os.pardir, "up"))
            shutil.copytree(folder, Path(root, copies[-1]), symlinks=True, dirs_exist_ok=True)
        settings = f"{textwrap.dedent(snippet.config)}\nrules: {copies!r}\n"
        for name, text in {"dag.py": snippet.source, CONFIG_NAME: settings, **snippet.files}.items():
            path = Path(root, name).resolve()
            if not path.is_relative_to(Path(root).resolve()):
                raise UsageError(
                    f"a snippet of `{rule.id}` has the file {name}, which leads out of its project"
                )
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        others = [rule_id for rule_id in rule_files(config) if rule_id != rule.id]
        try:
            return workspace.compile(
                [Path(root, "dag.py")], Options(ignore=others, no_cache=True)
            ).diagnostics
        except UsageError as error:
            if not error.diagnostics:
                raise
            return list(error.diagnostics)
