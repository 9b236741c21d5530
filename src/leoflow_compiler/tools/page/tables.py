"""The arguments and settings that the side panel lists. Every value is masked before it is spelt."""

from __future__ import annotations

import datetime as dt
from collections.abc import Iterable, Mapping

from leoflow_artifact.document import to_json
from leoflow_artifact.model import Dag, Group, Task
from leoflow_artifact.values import Json, tag_of
from leoflow_compiler.tools.diff.changes import Change
from leoflow_compiler.tools.diff.secrets import masked_change, secrets_of
from leoflow_compiler.tools.diff.sides import Side
from leoflow_compiler.tools.page.chart import Row
from leoflow_compiler.tools.report.readable import duration, readable, readable_schedule
from leoflow_compiler.tools.report.terminal import harmless

# What the drawing shows, or only tools need.
_NOT_LISTED = frozenset(
    {"dag_id", "task_id", "group_id", "parent", "group", "groups", "tasks", "labels", "depends_on", "type"}
    | {"from_source", "templated_fields", "xcom_input", "configured", "fingerprint", "fingerprints"}
    | {"import_roots", "packages", "dag_dependencies", "migrated_from", "provider", "assumes"}
)


class Tables:
    """Makes tables in which none of the sides' secrets shows."""

    def __init__(self, sides: Iterable[Side], more_secrets: Iterable[str] = ()) -> None:
        dags: list[Dag] = []
        modules: set[str] = set()
        for side in sides:
            dags += side.dags.values()
            for _, loaded in (side.origins or {}).values():
                modules.update(loaded)
        self._secrets = secrets_of(dags, modules).union(more_secrets)

    def of(self, part: Dag | Group | Task) -> dict[str, list[Row]]:
        settings = {}
        for name, value in to_json(part).items():
            if name not in _NOT_LISTED and value != []:
                settings[name] = value
        settings = self.masked(settings)
        arguments: dict[str, object] = {}
        for name in ("args", "attributes", "options"):
            arguments |= settings.pop(name, {})
        mapping = settings.pop("mapping", None)
        mapped_over = {}
        if mapping and mapping["kind"] == "expand":
            mapped_over = mapping["over"]
        elif mapping:
            mapped_over = {"expand_kwargs": mapping["over"]}
        tables = {
            "Arguments": _rows(arguments),
            "Mapped over": _rows(mapped_over),
            "Params": _rows(settings.pop("params", {})),
            "Settings": [_setting(name, value) for name, value in settings.items()],
        }
        return {title: rows for title, rows in tables.items() if rows}

    def masked(self, value: Json) -> Json:
        return masked_change(Change("task-added", {}, new=value), self._secrets).new

    def text(self, value: Json) -> str:
        """A value on one line, and with no quotes if it is text."""
        value = self.masked(value)
        return harmless(value if isinstance(value, str) else readable(value))

    def schedule(self, dag: Dag) -> str:
        if dag.schedule.kind == "none":
            return "no schedule"
        return harmless(readable_schedule(self.masked(to_json(dag.schedule))))


def _setting(name: str, value: Json) -> Row:
    if name == "schedule":
        return Row(name, harmless(readable_schedule(value)))
    if name.endswith("_seconds") and abs(value) < dt.timedelta.max.total_seconds():
        return Row(name.removesuffix("_seconds"), duration(dt.timedelta(seconds=value)))
    return Row(name, harmless(value if isinstance(value, str) else readable(value)))


def _rows(values: Mapping[str, Json]) -> list[Row]:
    rows: list[Row] = []
    for name, value in values.items():
        rows += _rows_of(harmless(name), value)
    return rows


def _rows_of(name: str, value: Json) -> Iterable[Row]:
    """A list or dict that holds lines of text, such as SQL, is listed item by item."""
    if tag_of(value) == "$file":
        yield _block(f"{name} ({harmless(value['$file']['path'])})", value["$file"]["text"])
    elif not _holds_lines(value):
        yield Row(name, harmless(readable(value)))
    elif isinstance(value, str):
        yield _block(name, value)
    else:
        for key, item in _items(value):
            yield from _rows_of(f"{name}[{key!r}]", item)


def _holds_lines(value: Json) -> bool:
    if isinstance(value, str):
        return "\n" in value
    return tag_of(value) == "$file" or any(_holds_lines(item) for _, item in _items(value))


def _items(value: Json) -> Iterable[tuple[int | str, Json]]:
    if tag_of(value) == "$tuple":
        value = value["$tuple"]
    if isinstance(value, list):
        return enumerate(value)
    if isinstance(value, dict) and not tag_of(value):
        return value.items()
    return ()


def _block(name: str, text: str) -> Row:
    lines = text.replace("\r\n", "\n").strip("\n").split("\n")
    return Row(name, "\n".join(map(harmless, lines)), is_block=True)
