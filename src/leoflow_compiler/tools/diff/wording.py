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
    "subclass",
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
        yield from _code(change, f"{_named('task', ids)}{': ' * bool(ids)}")
    elif action == "changed":
        yield from _changed(change, f"~ {_named(subject, ids)}{': ' * bool(ids)}{_field(change.field)}")
    elif subject == "dag":
        yield f"{sign} DAG {action}: {held['source']}, schedule {readable_schedule(held['schedule'])}"
        if action == "added":
            yield from _new_dag(held)
        elif held["tasks"]:
            yield f"- {_named('task', held['tasks'])}"
    elif subject == "group":
        yield f"{sign} {_named('group', ids)}"
    else:
        yield _task_title(sign, ids, held)
        yield from _settings(held) if action == "added" else ()


def _code(change: Change, tasks: str) -> Iterator[str]:
    file, name = change.field
    subject = f"code of {name} in {file}" if name else f"file {file}"
    if any(str(text).startswith(f"{name} = ") for text in (change.old, change.new)):
        subject = f"value of {name} in {file}"
    if change.old_name:
        yield f"~ {tasks}{subject}, renamed from {change.old_name}"
    elif change.old is ABSENT and change.new is not ABSENT:
        yield f"+ {tasks}{subject}"
    elif change.new is ABSENT and change.old is not ABSENT:
        yield f"- {tasks}{subject}"
    else:
        yield f"~ {tasks}{subject}"
    lines = list(_text_lines(change))
    # A whole definition needs no line numbers.
    yield from lines[1:] if ABSENT in (change.old, change.new) else lines


def _new_dag(summary: Json) -> Iterator[str]:
    for name, value in summary["settings"].items():
        yield from _setting("+ ", (name,), value)
    if summary["dependencies"]:
        yield f"+ dependencies: {', '.join(summary['dependencies'])}"
    for batch in summary["batches"]:
        yield _task_title("+", batch["tasks"], batch["fields"])
        yield from _settings(batch["fields"])
    yield from _edges("+", summary["edges"])


def _task_title(sign: str, ids: Sequence[str], task: Json) -> str:
    operator = f"@{task['decorator']}" if "decorator" in task else last_part(task.get("operator_class", ""))
    return f"{sign} {_named('task', ids)} ({operator})"


def _named(noun: str, ids: Sequence[str]) -> str:
    if len(ids) > _MOST_NAMES + 1:
        return f"{len(ids)} {noun}s ({listed(list(dict.fromkeys(ids)))})"
    return f"{noun}{'s' * (len(set(ids)) > 1)} {listed(list(dict.fromkeys(ids)))}" if ids else ""


def _settings(task: Json) -> Iterator[str]:
    for name, value in task["args"].items():
        yield from _setting("+     ", ("args", name), value)
    for name, value in task.items():
        if name not in (*_IMPLIED, "args", "group"):
            yield from _setting("+     ", (name,), value)


def _setting(margin: str, field: tuple[str, ...], value: Json) -> Iterator[str]:
    if tag_of(value) == "$file":
        yield f"{margin}{_field(field)} ({value['$file']['path']}):"
        value = value["$file"]["text"]
    elif isinstance(value, str) and "\n" in value:
        yield f"{margin}{_field(field)}:"
    else:
        yield f"{margin}{_field(field)}: {_shortened(_value(field, value))}"
        return
    for line in value.strip("\n").split("\n"):
        yield f"{margin}    {line}"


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
    elif change.field[0] in ("fingerprint", "fingerprints"):
        yield f"{lead}: the code, values or files that it reaches changed"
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
