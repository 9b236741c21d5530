"""Every rule, against its own snippets."""

from pathlib import Path

import pytest

from compiling import compile_paths
from leoflow_compiler.check.registry import built_in_rules
from leoflow_compiler.check.rule import Snippet
from leoflow_compiler.core.diagnostics import UsageError
from sources import write_files


def cases(kind):
    found = []
    for rule in built_in_rules().all:
        for number, snippet in enumerate(getattr(rule, kind), 1):
            if isinstance(snippet, str):
                snippet = Snippet(snippet)
            found.append(pytest.param(rule, snippet, id=f"{rule.id}-{number}"))
    return found


def compile_together(roots):
    """The diagnostics of each project, by its root."""
    paths = [*roots, *(root / "dag.py" for root in roots)]
    try:
        diagnostics = compile_paths(paths).diagnostics
    except UsageError as error:
        if len(roots) == 1:
            return {roots[0]: error.diagnostics}
        # A bad leoflow.yaml stops the whole compile, so narrow it down.
        middle = len(roots) // 2
        return compile_together(roots[:middle]) | compile_together(roots[middle:])
    by_root = {root: [] for root in roots}
    for found in diagnostics:
        [root] = by_root.keys() & Path(found.file).parents
        by_root[root].append(found)
    return by_root


@pytest.fixture(scope="module")
def diagnostics_by_test(request, tmp_path_factory):
    """Compiles the snippets of the selected tests in one go, each as a project of its own."""
    roots = {}
    for item in request.session.items:
        if request.fixturename in item.fixturenames:
            snippet = item.callspec.params["snippet"]
            files = {"dag.py": snippet.source, "leoflow.yaml": snippet.config, **snippet.files}
            roots[item.nodeid] = write_files(tmp_path_factory.mktemp("snippet"), files)
    by_root = compile_together(list(roots.values()))
    return {test: by_root[root] for test, root in roots.items()}


@pytest.fixture
def diagnostics(request, diagnostics_by_test):
    return diagnostics_by_test[request.node.nodeid]


@pytest.mark.parametrize(("rule", "snippet"), cases("valid"))
def test_a_valid_snippet_compiles_without_the_finding(diagnostics, rule, snippet):
    assert [found for found in diagnostics if found.rule == rule.id or found.severity == "error"] == []


@pytest.mark.parametrize(("rule", "snippet"), cases("invalid"))
def test_an_invalid_snippet_gets_the_finding(diagnostics, rule, snippet):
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
