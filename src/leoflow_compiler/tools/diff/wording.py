"""One change as lines for people. A line starts with `+`, `-`, `~` or a space, and is safe to print."""

from __future__ import annotations

import datetime as dt
import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from leoflow_artifact.values import Json, tag_of
from leoflow_compiler.core.plurals import counted
from leoflow_compiler.tools.diff.changes import ABSENT, Change
from leoflow_compiler.tools.diff.lines import line_diff, shared_ends
from leoflow_compiler.tools.diff.translate import last_part
from leoflow_compiler.tools.report.readable import duration, readable, readable_schedule
from leoflow_compiler.tools.report.terminal import harmless

_MOST_NAMES = 5
_MOST_EDGE_LINES = 20
_LONGEST_VALUE = 200
_CONTEXT = 30
_SIGNS = {"added": "+", "removed": "-", "renamed": "~", "changed": "~"}
_DURATIONS = ("retry_delay_seconds", "execution_timeout_seconds")
_SETS = ("tags", "dependencies", "requires", "templated_fields", "configured")
# What a new task's operator and arguments already say.
_IMPLIED = (
    "type",
    "operator_class",
    "decorator",
    "provider",
    "from_source",
    "templated_fields",
    "xcom_input",
)


def lines_of(change: Change, remark: str = "") -> list[str]:
    first, *rest = _lines(change)
    return [harmless(line) for line in (first, *[f"      {remark}"] * bool(remark), *rest)]


def listed(names: Sequence[str]) -> str:
    if len(names) <= _MOST_NAMES + 1:
        return ", ".join(names)
    return f"{', '.join(names[:_MOST_NAMES])} and {len(names) - _MOST_NAMES} more"


def _lines(change: Change) -> Iterator[str]:
    subject, action = change.kind.split("-")
    sign, held = _SIGNS[action], change.old if action == "removed" else change.new
    ids = [one for ids in change.dags.values() for one in ids]
    if action == "renamed":
        yield f"~ {'DAG' if subject == 'dag' else subject} renamed: {change.old} → {change.new}"
    elif subject == "edge":
        yield from _edges(sign, ids)
    elif subject == "label":
        yield f"~ label of {listed([' → '.join(ends) for ends in ids])}: {_old_and_new(change)}"
    elif subject == "code":
        yield f"~ {_named('task', ids)}{': ' * bool(ids)}code of {change.field[1]} in {change.field[0]}"
        yield from _text_lines(change)
    elif action == "changed":
        yield from _changed(change, f"~ {_named(subject, ids)}{': ' * bool(ids)}{_field(change.field)}")
    elif subject == "dag":
        yield f"{sign} DAG {action}: {held['source']}, schedule {readable_schedule(held['schedule'])}"
        yield from [f"{sign} {_named('task', held['tasks'])}"] * bool(held["tasks"])
        yield from [f"+ dependencies: {', '.join(held['dependencies'])}"] * (
            sign == "+" and bool(held["dependencies"])
        )
    elif subject == "group":
        yield f"{sign} {_named('group', ids)}"
    else:
        operator = (
            f"@{held['decorator']}" if "decorator" in held else last_part(held.get("operator_class", ""))
        )
        yield f"{sign} {_named('task', ids)} ({operator})"
        yield from _settings(held) if action == "added" else ()


def _named(noun: str, ids: Sequence[str]) -> str:
    if len(ids) > _MOST_NAMES + 1:
        return f"{len(ids)} {noun}s ({listed(list(dict.fromkeys(ids)))})"
    return f"{noun}{'s' * (len(set(ids)) > 1)} {listed(list(dict.fromkeys(ids)))}" if ids else ""


def _settings(task: Json) -> Iterator[str]:
    own = {name: value for name, value in task.items() if name not in (*_IMPLIED, "args", "group")}
    for field, value in [
        *((("args", k), v) for k, v in task["args"].items()),
        *(((k,), v) for k, v in own.items()),
    ]:
        if isinstance(value, str) and "\n" in value:
            yield f"+     {_field(field)}:"
            yield from (f"+         {line}" for line in value.strip("\n").split("\n"))
        else:
            yield f"+     {_field(field)}: {_shortened(_value(field, value))}"


def _edges(sign: str, edges: Sequence[tuple[str, str]]) -> Iterator[str]:
    """Each edge is listed with those that share its busier end."""
    leaving, arriving = Counter(a for a, _ in edges), Counter(b for _, b in edges)
    fans: dict[tuple[str, bool], list[str]] = defaultdict(list)
    for a, b in edges:
        outward = leaving[a] >= arriving[b]
        fans[a if outward else b, outward].append(b if outward else a)
    edges_shown = 0
    for (hub, outward), ends in itertools.islice(fans.items(), _MOST_EDGE_LINES):
        edges_shown += len(ends)
        joined = f"{hub} → {listed(ends)}" if outward else f"{listed(ends)} → {hub}"
        yield f"{sign} edge{'s' * (len(ends) > 1)} {joined}"
    if edges_shown < len(edges):
        yield f"{sign} and {counted(len(edges) - edges_shown, 'more edge')}"


def _changed(change: Change, lead: str) -> Iterator[str]:
    if change.reordered:
        yield f"{lead}: order {', '.join(change.old)} → {', '.join(change.new)}"
    elif change.texts():
        paths = [one["$file"]["path"] for one in (change.old, change.new) if tag_of(one) == "$file"]
        yield lead + f" ({' → '.join(dict.fromkeys(paths))})" * bool(paths)
        yield from _text_lines(change)
    elif change.field[0] in _SETS and (members := _members(change.old, change.new)):
        yield f"{lead}: {members}"
    else:
        yield f"{lead}: {_old_and_new(change)}"


def _text_lines(change: Change) -> Iterator[str]:
    for line in line_diff(*change.texts() or ("", "")):
        yield f"      {line}" if line.startswith("@") else f"{line[0]}     {line[1:]}"


def _members(old: Json, new: Json) -> str:
    if not isinstance(old, list) or not isinstance(new, list):
        return ""
    parts = [f"-{readable(one)}" for one in old if one not in new]
    return ", ".join(parts + [f"+{readable(one)}" for one in new if one not in old])


def _old_and_new(change: Change) -> str:
    old, new = _value(change.field, change.old), _value(change.field, change.new)
    if old == new:
        # What differs lies where the readable spelling doesn't go, such as a file's text inside an object.
        old, new = repr(change.old), repr(change.new)
    if max(len(old), len(new)) > _LONGEST_VALUE:
        # Only what they have in common is left out.
        head, tail = (max(length - _CONTEXT, 0) for length in shared_ends(old, new))
        old, new = ("…" * bool(head) + one[head : len(one) - tail] + "…" * bool(tail) for one in (old, new))
    return f"{old} → {new}"


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}…"


def _value(field: Sequence[str | int], value: Json) -> str:
    name = field[0] if len(field) == 1 else None
    if value is ABSENT:
        return "(not set)"
    if name == "schedule":
        return readable_schedule(value)
    if name in _DURATIONS and value is not None and abs(value) < dt.timedelta.max.total_seconds():
        return duration(dt.timedelta(seconds=value))
    if name == "mapping" and value and value["kind"] == "expand":
        return f"expand({', '.join(f'{key}={readable(over)}' for key, over in value['over'].items())})"
    return readable(value)


def _field(field: Sequence[str | int]) -> str:
    first, *rest = field[1:] if field[0] in ("args", "options") and len(field) > 1 else field
    name = str(first).removesuffix("_seconds") if field[0] in _DURATIONS else str(first)
    return name + "".join(f"[{key!r}]" for key in rest)
