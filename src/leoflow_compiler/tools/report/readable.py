"""Encoded values, spelt much as a DAG's author would write them."""

from __future__ import annotations

import datetime as dt
from collections.abc import Callable, Mapping

from leoflow_artifact.values import Json, decode, tag_of


def readable(value: Json) -> str:
    if isinstance(value, list | tuple):
        return f"[{_items(value)}]"
    if not isinstance(value, dict):
        return repr(value)
    tag = tag_of(value)
    if tag in _SPELLINGS:
        try:
            return _SPELLINGS[tag](value[tag])
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
            # An artifact that was edited by hand may hold anything under a tag.
            pass
    return _pairs([list(pair) for pair in value.items()])


def readable_schedule(schedule: Mapping[str, Json]) -> str:
    rest = dict(schedule)
    kind = rest.pop("kind")
    main = [key for key in ("expression", "expressions", "delta", "assets", "timetable") if key in rest]
    parts = [readable(rest.pop(key)) for key in main]
    parts = parts or [{"none": "None", "once": "'@once'", "continuous": "'@continuous'"}.get(kind, kind)]
    if "time" in rest:
        parts.append(f"or {readable_schedule(rest.pop('time'))}")
    if rest.get("timezone") == "UTC":
        del rest["timezone"]
    rest |= rest.pop("args", {})
    return " ".join(parts) + (f" ({_keywords(rest)})" if rest else "")


def duration(length: dt.timedelta) -> str:
    whole = abs(length)
    parts = {
        "days": whole.days,
        "hours": whole.seconds // 3600,
        "minutes": whole.seconds // 60 % 60,
        "seconds": whole.seconds % 60,
        "microseconds": whole.microseconds,
    }
    given = _keywords({unit: count for unit, count in parts.items() if count})
    return f"{'-' * (length != whole)}timedelta({given or 0})"


def _items(values: Json, between: str = ", ") -> str:
    return between.join(map(readable, values))


def _pairs(pairs: Json) -> str:
    return "{" + ", ".join(f"{readable(key)}: {readable(item)}" for key, item in pairs) + "}"


def _keywords(held: Mapping[str, Json]) -> str:
    return ", ".join(f"{name}={readable(item)}" for name, item in held.items())


def _xcom(held: Json) -> str:
    return f"{held['task_id']}.output" + ("" if held["key"] == "return_value" else f"[{held['key']!r}]")


def _object(held: Json) -> str:
    state = held["state"]
    plain = isinstance(state, dict) and not tag_of(state)
    return f"{held['class']}({_keywords(state) if plain else '...' if state is None else readable(state)})"


def _asset(held: Json) -> str:
    if held.keys() == {"name", "uri"} and held["name"] == held["uri"]:
        return f"Asset({readable(held['name'])})"
    return f"Asset({_keywords(held)})"


def _zip(held: Json) -> str:
    filled = f", fillvalue={readable(held['fillvalue'])}" if "fillvalue" in held else ""
    return f"zip({_items(held['sources'])}{filled})"


_SPELLINGS: Mapping[str | None, Callable[[Json], str]] = {
    "$tuple": lambda held: f"({_items(held)}{',' * (len(held) == 1)})",
    "$set": lambda held: f"{{{_items(held)}}}" if held else "set()",
    "$frozenset": lambda held: f"frozenset({{{_items(held)}}})",
    "$dict": _pairs,
    "$range": lambda held: f"range({_items(held)})",
    "$int": str,
    "$float": lambda held: f"float({held!r})",
    "$decimal": lambda held: f"Decimal({held!r})",
    "$uuid": lambda held: f"UUID({held!r})",
    "$bytes": lambda held: repr(decode({"$bytes": held})),
    "$str": lambda held: repr(decode({"$str": held})),
    "$datetime": lambda held: f"datetime({held})",
    "$time": lambda held: f"time({held})",
    "$date": lambda held: f"date({held})",
    "$timezone": lambda held: f"timezone({held!r})",
    "$timedelta": lambda held: duration(decode({"$timedelta": held})),
    "$relativedelta": lambda held: f"relativedelta({_keywords(held)})",
    "$pendulum": lambda held: "pendulum." + readable(held).replace("timedelta(", "duration("),
    "$pathlib": lambda held: f"Path({readable(held)})",
    "$concat": lambda held: _items(held, " + "),
    "$path": lambda held: repr(f"<project>/{held}"),
    "$file": lambda held: f"file({held['path']!r})",
    "$literal": lambda held: f"literal({readable(held)})",
    "$enum": lambda held: f"{held['class'].rpartition('.')[2]}.{held['member']}",
    "$param": lambda held: f"dag.param({held!r})",
    "$xcom": _xcom,
    "$xcom_map": lambda held: (
        readable(held["source"]) + "".join(f".map({readable(one)})" for one in held["functions"])
    ),
    "$xcom_zip": _zip,
    "$xcom_concat": lambda held: f"concat({_items(held)})",
    "$mapped_arg": lambda held: f"{held['group_id']}.{held['key']}",
    "$asset": _asset,
    "$asset_alias": lambda held: f"AssetAlias({_keywords(held)})",
    "$asset_ref": lambda held: f"Asset.ref({_keywords(held)})",
    "$asset_all": lambda held: f"({_items(held, ' & ')})",
    "$asset_any": lambda held: f"({_items(held, ' | ')})",
    "$runtime": str,
    "$function": lambda held: f"{held['module']}.{held['qualname']}".replace(".<locals>", ""),
    "$object": _object,
}
