"""`leoflow explain`, and the page that has the same text."""

from pathlib import Path

from leoflow_compiler.check.explain import rules_page
from leoflow_compiler.check.registry import built_in_rules

PAGE = Path(__file__).resolve().parents[2] / "docs/rules.md"


def test_the_page_is_fresh():
    assert PAGE.read_text(encoding="utf-8") == rules_page(), "run `make golden`"


def test_a_rule_is_explained_as_on_the_page(leoflow):
    finished = leoflow("explain", "unstable-dag")
    assert finished.status == 0
    assert "start_date=datetime.now()" in finished.stdout
    assert finished.stdout in rules_page()


def test_with_no_rule_all_are_listed(leoflow):
    assert [line.split()[0] for line in leoflow("explain").stdout.splitlines()] == built_in_rules().ids


def test_a_misspelt_rule_gets_a_suggestion(leoflow):
    finished = leoflow("explain", "unstabel-dag")
    assert (finished.status, finished.stdout) == (2, "")
    assert "did you mean `unstable-dag`?" in finished.stderr
