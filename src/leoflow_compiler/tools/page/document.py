"""A page as one HTML file."""

from __future__ import annotations

import base64
import hashlib
import html
import json
from importlib.resources import files
from string import Template

from leoflow_artifact.values import Json
from leoflow_compiler.tools.page.chart import Chart, Page
from leoflow_compiler.tools.page.layout import lay_out
from leoflow_compiler.tools.page.levels import levels_of, with_grids

_STYLES = ("theme.css", "page.css", "chart.css")
# They share one scope, since a page's inline modules can't import each other.
_SCRIPTS = (
    "elements.js",
    "chart.js",
    "place.js",
    "route.js",
    "draw.js",
    "viewport.js",
    "panel.js",
    "sidebar.js",
    "keys.js",
    "app.js",
)


def render(page: Page) -> str:
    style = "".join(map(_asset, _STYLES))
    script = "".join(map(_asset, _SCRIPTS))
    content = {**vars(page), "changes": list(page.changes)}
    # With no `<`, no text can end the element that holds the data.
    data = json.dumps(content, default=_as_json, separators=(",", ":")).replace("<", "\\u003c")
    return Template(_asset("page.html")).substitute(
        policy=f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}",
        title=html.escape(page.title).encode("ascii", "xmlcharrefreplace").decode(),
        style=style,
        script=script,
        data=data,
    )


def _as_json(part: object) -> Json:
    if not isinstance(part, Chart):
        return vars(part)
    chart = with_grids(part)
    layouts = {}
    for holder, level in levels_of(chart).items():
        layouts["top" if holder is None else str(holder)] = lay_out(level)
    return {**vars(chart), "layouts": layouts}


def _asset(name: str) -> str:
    return files(__package__).joinpath("assets", name).read_text(encoding="ascii")


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
