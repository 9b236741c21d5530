"""Long texts, and what GitHub, Mermaid and SARIF agree to take."""

import io
import json
import random
import re

import pytest

from leoflow_artifact.model import Dag, Schedule, Task
from leoflow_compiler.core.diagnostics import Diagnostic, Span
from leoflow_compiler.tools.diff import lines
from leoflow_compiler.tools.graph import mermaid_view
from leoflow_compiler.tools.graph.picture import picture_of
from leoflow_compiler.tools.report.formats import write_report


def patched(old, diff):
    result, position = [], 0
    for line in diff:
        if header := re.match(r"@@ -(\d+)(,0)?", line):
            start = int(header[1]) - (not header[2])
            result += old[position:start]
            position = start
            continue
        if line[0] != "+":
            assert old[position] == line[1:]
            position += 1
        if line[0] != "-":
            result.append(line[1:])
    return result + old[position:]


def rows(step):
    return [f"({n % 50}, {n * step % 31})," for n in range(40_000)]


@pytest.mark.parametrize("window", [4, 8_000])
def test_a_diff_turns_the_old_text_into_the_new(monkeypatch, window):
    monkeypatch.setattr(lines, "_WINDOW", window)
    chance = random.Random(1)
    for _ in range(500):
        old, new = (chance.choices("abc", k=chance.randrange(25)) for _ in range(2))
        assert patched(old, lines.line_diff("\n".join(old), "\n".join(new))) == new


def test_the_matcher_is_given_each_line_a_few_times_at_most(monkeypatch):
    from rapidfuzz.distance import Indel

    sizes, editops = [], Indel.editops
    monkeypatch.setattr(Indel, "editops", lambda a, b: sizes.append(max(len(a), len(b))) or editops(a, b))
    old, new = rows(7), rows(11)
    assert patched(old, lines.line_diff("\n".join(old), "\n".join(new))) == new
    assert max(sizes) <= 8_000
    assert sum(sizes) <= 4 * len(old)


def test_edits_far_apart_among_similar_lines_stay_small():
    old, new = rows(7), rows(7)
    new[39_000:39_001], new[20_000:20_000], new[10:12] = ["last"], ["middle"], []
    diff = lines.line_diff("\n".join(old), "\n".join(new))
    assert patched(old, diff) == new
    assert sum(line[0] in "+-" for line in diff) == 5


def report(format, diagnostics):
    write_report(diagnostics, format, stream := io.StringIO())
    return stream.getvalue()


def finding(severity, message):
    return Diagnostic(rule="runtime-shape", severity=severity, message=message, span=Span("d.py"), help="fix")


def test_findings_past_githubs_limit_go_to_the_log():
    found = [finding("error", f"e{n}\n::stop ##[x]") for n in range(13)]
    printed = report("github", [*found, *[finding("warning", "w")] * 10]).splitlines()
    commands = [line.split()[0] for line in printed if line.startswith("::")]
    assert commands == ["::error"] * 10 + ["::warning"] * 10 + ["::notice"]
    assert printed[12] == "error[runtime-shape] d.py:1: e12; ::stop ## [x]; help: fix"
    assert printed[-1].endswith("This step's log has 3 more errors.")


def test_sarif_doubles_braces():
    (result,) = json.loads(report("sarif", [finding("error", "{{ ds }} {0}")]))["runs"][0]["results"]
    assert result["message"]["text"] == "{{{{ ds }}}} {{0}}\nhelp: fix"


@pytest.mark.parametrize(("count", "width", "drawn"), [(501, 1, 501), (700, 1, 501), (400, 200, 210)])
def test_mermaid_gets_no_more_than_it_draws(count, width, drawn):
    ids = [f"{'t' * width}{n:03}" for n in range(count)]
    tasks = [Task(one, "empty", depends_on=tuple(ids[n - 1 : n])) for n, one in enumerate(ids)]
    text = mermaid_view.render(picture_of(Dag("d", "d.py", Schedule("none"), tasks=tuple(tasks[::-1]))))
    assert text.count("-->") == drawn - 1
    assert len(text) <= 50_000
    assert ids[0] in text
    assert (f"{count - drawn} tasks and {count - drawn} edges" in text) == (drawn < count)
