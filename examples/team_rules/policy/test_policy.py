from pathlib import Path

from leoflow_compiler import check_rule_snippets


def test_snippets():
    check_rule_snippets(Path(__file__).parent)
