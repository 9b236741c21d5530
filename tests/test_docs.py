"""Every relative link in the manual leads to a file, and to a heading of it if it names one."""

import re
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).resolve().parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md")), ROOT / "golden/README.md"]


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def anchors(page):
    """The ids that GitHub gives the page's headings."""
    for opening, heading in pairwise(tokens(page)):
        if opening.type == "heading_open":
            text = "".join(child.content for child in heading.children)
            yield re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-")


def broken_links(page):
    parts = [child for token in tokens(page) for child in token.children or ()]
    links = [urlsplit(part.attrs["href"]) for part in parts if part.type == "link_open"]
    targets = {link: page.parent / (unquote(link.path) or page.name) for link in links if not link.scheme}
    headings = {target: set(anchors(target)) for target in set(targets.values()) if target.is_file()}
    return [
        link.geturl()
        for link, target in targets.items()
        if not target.exists() or (link.fragment and unquote(link.fragment) not in headings.get(target, ()))
    ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_resolve(page):
    assert broken_links(page) == []


def test_a_broken_link_is_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# The `a.b` key\n\n[1](#the-ab-key) [2](#other) [3](gone.md) `[4](code.md)`\n")
    assert broken_links(page) == ["#other", "gone.md"]
