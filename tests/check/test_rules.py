"""Every rule, against its own snippets."""

import pytest

from leoflow_compiler.check.registry import built_in_rules
from leoflow_compiler.check.rule import Snippet
from leoflow_compiler.core.diagnostics import UsageError
from leoflow_compiler.pipeline.run import compile_paths


def cases(kind):
    return [
        pytest.param(
            rule, Snippet(snippet) if isinstance(snippet, str) else snippet, id=f"{rule.id}-{number}"
        )
        for rule in built_in_rules().all
        for number, snippet in enumerate(getattr(rule, kind), 1)
    ]


def diagnose(project, snippet):
    root = project({"dag.py": snippet.source, "leoflow.yaml": snippet.config, **snippet.files})
    try:
        return compile_paths([root, root / "dag.py"]).diagnostics
    except UsageError as error:
        return error.diagnostics


@pytest.mark.parametrize(("rule", "snippet"), cases("valid"))
def test_a_valid_snippet_compiles_without_the_finding(project, rule, snippet):
    diagnostics = diagnose(project, snippet)
    assert [found for found in diagnostics if found.rule == rule.id or found.severity == "error"] == []


@pytest.mark.parametrize(("rule", "snippet"), cases("invalid"))
def test_an_invalid_snippet_gets_the_finding(project, rule, snippet):
    diagnostics = diagnose(project, snippet)
    findings = [found for found in diagnostics if found.rule == rule.id]
    assert findings, diagnostics
    assert all(found.severity == rule.severity and found.message and found.help for found in findings)
    assert {found.rule for found in diagnostics} <= set(built_in_rules().ids)


def test_rules_are_named_after_their_files_and_explained():
    assert [rule.id for rule in built_in_rules().all] == built_in_rules().ids
    for rule in built_in_rules().all:
        assert rule.explanation.strip(), rule.id
        if rule.check_dag or rule.check_file or rule.check_project:
            assert rule.valid and rule.invalid, rule.id
