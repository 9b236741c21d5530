"""Writes docs/rules.md from the rules' own explanations and snippets."""

from pathlib import Path

from leoflow_compiler.check.explain import rules_page

if __name__ == "__main__":
    (Path(__file__).resolve().parent.parent / "docs/rules.md").write_bytes(rules_page().encode())
