import io
import json

import pytest

from leoflow_compiler.core.diagnostics import Diagnostic, Note, Span
from leoflow_compiler.tools.report.formats import write_report


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def report(project, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def render(source, place, message="it is wrong", notes=(), format="text", stream=None):
        file = str(project({"dags/a.py": source}) / "dags/a.py")
        notes = tuple(Note("first here", Span(file, *each)) for each in notes)
        stream = stream or io.StringIO()
        write_report(
            [Diagnostic("a-rule", "error", message, "fix it", Span(file, *place), notes)], format, stream
        )
        return stream.getvalue()

    return render


def test_text(report):
    assert report("a = 1\nb = a + 1\n", (2, 5, 2, 10), notes=[(1, 1, 1, 2)]).splitlines() == [
        "error[a-rule]: it is wrong",
        " --> dags/a.py:2:5",
        "  |",
        "2 | b = a + 1",
        "  |     ^^^^^",
        "  |",
        "note: first here",
        " --> dags/a.py:1:1",
        "  |",
        "1 | a = 1",
        "  | -",
        "  |",
        "help: fix it",
        "",
    ]


@pytest.mark.parametrize(
    ("source", "place", "line", "carets"),
    [
        (b"\tf(x)", (1, 4, 1, 5), "    f(x)", "      ^"),
        ("f('注文', '表')", (1, 9, 1, 12), "f('注文', '表')", "          ^^^^"),
        ("f('e\u0301', x)", (1, 9, 1, 10), "f('e\u0301', x)", "       ^"),
        ("f('\x1b', x)", (1, 8, 1, 9), "f('\\x1b', x)", "          ^"),
        ("a = f(\n)", (1, 5, 2, 2), "a = f(", "    ^^"),
        (b"\xef\xbb\xbfa = 1\r\n", (1, 5, 1, 5), "a = 1", "    ^"),
        ("a" * 500 + "X" + "b" * 500, (1, 501, 1, 502), f"...{'a' * 40}X{'b' * 119}...", " " * 43 + "^"),
    ],
    ids=["tab", "wide", "combining", "control", "several lines", "bom", "long"],
)
def test_carets_line_up(report, source, place, line, carets):
    assert report(source, place).splitlines()[3:5] == [f"1 | {line}", f"  | {carets}"]


@pytest.mark.parametrize(
    ("source", "place"), [("a = 1", ()), ("a = 1", (9, 1, 9, 2)), (b"\xff", (1, 1, 1, 2))]
)
def test_with_no_line_to_show_the_rest_remains(report, source, place):
    assert report(source, place).splitlines()[2] == "help: fix it"


def test_a_terminal_gets_colour_but_no_markup_or_controls(report, monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv("TERM", "xterm")
    text = report("a = 1", (1, 1, 1, 2), "[red]x[/] :smile: \x1b[2J \u202e", stream=Terminal())
    assert "\x1b[1;31merror[a-rule]" in text
    assert "[red]x[/] :smile: \\x1b[2J \\u202e" in text


def test_no_color(report, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b" not in report("a = 1", (1, 1, 1, 2), stream=Terminal())


def test_json(report):
    assert json.loads(report("a = 1", (1, 5, 1, 6), format="json"))["diagnostics"] == [
        {
            "rule": "a-rule",
            "severity": "error",
            "message": "it is wrong",
            "help": "fix it",
            "file": "dags/a.py",
            "line": 1,
            "column": 5,
            "end_line": 1,
            "end_column": 6,
            "notes": [],
        }
    ]
