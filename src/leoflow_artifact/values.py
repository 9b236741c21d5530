"""The value codec: a value is plain JSON, or an object whose one key is a `$tag`.

This module encodes Python's own data types. What only Airflow or the shim knows goes through a hook.
"""

from __future__ import annotations

import base64
import datetime as dt
import decimal
import json
import math
import os
import pathlib
import re
import uuid
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

Json: TypeAlias = Any

MAX_DEPTH = 50
# Converting an integer takes time by the square of its length.
MAX_DIGITS = 100_000
# Beyond this, readers that hold numbers as doubles would round.
_LARGEST_EXACT_INTEGER = 2**53
_SURROGATE = re.compile("[\ud800-\udfff]")
_RELATIVE_UNITS = ("years", "months", "days", "leapdays", "hours", "minutes", "seconds", "microseconds")
_ABSOLUTE_UNITS = ("year", "month", "day", "hour", "minute", "second", "microsecond")


class Unencodable(ValueError):
    """A value that dag.json can't hold."""


def tag_of(value: Json) -> str | None:
    if type(value) is dict and len(value) == 1:
        (key,) = value
        if key.startswith("$"):
            return str(key)
    return None


def walk(value: Json) -> Iterator[Json]:
    """The value and all that lies inside it, in written order."""
    pending = [value]
    while pending:
        value = pending.pop()
        yield value
        if type(value) is dict:
            pending.extend(reversed(value.values()))
        elif type(value) is list:
            pending.extend(reversed(value))


def payloads(value: Json, tag: str) -> Iterator[Json]:
    """What each occurrence of the tag holds, at any depth."""
    return (found[tag] for found in walk(value) if tag_of(found) == tag)


def is_known(value: Json) -> bool:
    """Whether it can be rebuilt without the DAG file."""
    return not any(tag_of(part) in SOURCE_TAGS for part in walk(value))


def is_unicode(text: str) -> bool:
    """False for a lone surrogate, as in a file name that isn't UTF-8."""
    return text.isascii() or not _SURROGATE.search(text)


def qualified_name(qualname: str) -> str:
    """As Python 3.12 and later give it, where a comprehension is no scope of its own."""
    return ".".join(
        part for part in qualname.split(".") if part not in ("<listcomp>", "<dictcomp>", "<setcomp>")
    )


def timezone_name(zone: dt.tzinfo) -> str:
    """An IANA name where the zone has one, else its offset, as `+05:30`."""
    name = getattr(zone, "key", None) or getattr(zone, "zone", None)
    if name:
        return str(name)
    file = getattr(zone, "_filename", None)  # dateutil
    if isinstance(file, str):
        return file.rpartition("zoneinfo/")[2]
    offset = zone.utcoffset(None)
    if offset is None:
        raise Unencodable(f"the time zone {type(zone).__name__} has neither a name nor a fixed offset")
    return dt.time(tzinfo=dt.timezone(offset)).isoformat()[8:] if offset else "UTC"


def timezone_named(name: str) -> dt.tzinfo:
    if name == "UTC":
        return dt.UTC
    if name.startswith(("+", "-")):
        return dt.time.fromisoformat("00:00" + name).tzinfo or dt.UTC
    import zoneinfo

    return zoneinfo.ZoneInfo(name)


def seconds_of(duration: dt.timedelta) -> float:
    """Whole seconds are an int, so that they are written without a fraction."""
    seconds = dt.timedelta.total_seconds(duration)
    return int(seconds) if seconds.is_integer() else seconds


class Encoder:
    """Subclasses add the values that only they know, in `other`, and may rewrite text in `text`."""

    def __init__(self) -> None:
        self._depth = 0

    def encode(self, value: object) -> Json:
        if value is None or value is True or value is False:
            return value
        if type(value) is str:
            return self.text(value)
        if type(value) is int:
            return value if abs(value) <= _LARGEST_EXACT_INTEGER else {"$int": _digits(value)}
        if type(value) is float:
            return value if math.isfinite(value) else {"$float": str(value)}
        if self._depth >= MAX_DEPTH:
            raise Unencodable(f"it contains itself, or is nested more than {MAX_DEPTH} levels deep")
        self._depth += 1
        try:
            return self.compound(value)
        finally:
            self._depth -= 1

    def text(self, value: str) -> Json:
        if not is_unicode(value):
            return {"$str": _base64(value.encode("utf-8", "surrogatepass"))}
        return value

    def other(self, value: object) -> Json:
        raise Unencodable(f"a value of type {type(value).__name__} can't be written")

    def compound(self, value: Any) -> Json:
        kind = type(value)
        if kind is list:
            return [self.encode(item) for item in value]
        if kind is dict:
            return self._dict(value)
        if kind is tuple:
            return {"$tuple": [self.encode(item) for item in value]}
        if kind is set or kind is frozenset:
            return {f"${kind.__name__}": sorted((self.encode(item) for item in value), key=json.dumps)}
        return _encode_scalar(value) or self.other(value)

    def _dict(self, value: dict[object, object]) -> Json:
        pairs = [[self.key(key), self.encode(item)] for key, item in value.items()]
        if all(type(key) is str for key, _ in pairs) and not (
            len(pairs) == 1 and pairs[0][0].startswith("$")
        ):
            return dict(pairs)
        return {"$dict": pairs}

    def key(self, value: object) -> Json:
        return self.encode(value)


def _digits(value: int) -> str:
    if math.log10(abs(value)) >= MAX_DIGITS:
        raise Unencodable(f"an integer has more than {MAX_DIGITS:,} digits")
    return str(decimal.Decimal(value))


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode("ascii")


def _encode_scalar(value: Any) -> Json:
    kind = type(value)
    library = kind.__module__.partition(".")[0]
    if kind is bytes:
        return {"$bytes": _base64(value)}
    if kind is decimal.Decimal:
        return {"$decimal": str(value)}
    if kind is uuid.UUID:
        return {"$uuid": str(value)}
    if kind is range:
        return {"$range": [value.start, value.stop, value.step]}
    if isinstance(value, dt.tzinfo) and library in ("datetime", "zoneinfo", "pendulum", "dateutil", "pytz"):
        return {"$timezone": timezone_name(value)}
    if library == "dateutil" and kind.__name__ == "relativedelta":
        parts = {unit: getattr(value, unit) for unit in _RELATIVE_UNITS if getattr(value, unit)}
        parts |= {unit: getattr(value, unit) for unit in _ABSOLUTE_UNITS if getattr(value, unit) is not None}
        if value.weekday is not None:
            parts["weekday"] = [value.weekday.weekday, value.weekday.n]
        return {"$relativedelta": parts}
    if library not in ("datetime", "pendulum"):
        return None
    encoded = _encode_temporal(value)
    # Pendulum's classes have methods that templates and callables rely on, so the class is kept.
    return {"$pendulum": encoded} if encoded and library == "pendulum" else encoded


def _encode_temporal(value: Any) -> Json:
    if isinstance(value, dt.timedelta):
        if getattr(value, "years", 0) or getattr(value, "months", 0):
            # Calendar units have no length in seconds.
            units = ("years", "months", "weeks", "remaining_days", "seconds", "microseconds")
            return {
                "$relativedelta": {unit.removeprefix("remaining_"): getattr(value, unit) for unit in units}
            }
        seconds = seconds_of(value)
        # A double holds microseconds exactly for some 140 years.
        if type(value) is not dt.timedelta or not value.microseconds or abs(seconds) < 2**32:
            return {"$timedelta": seconds}
        return {"$timedelta": [value.days, value.seconds, value.microseconds]}
    if isinstance(value, dt.datetime | dt.time):
        zone = timezone_name(value.tzinfo) if value.tzinfo else "UTC"
        suffix = "" if zone == "UTC" or zone.startswith(("+", "-")) else f"[{zone}]"
        return {"$datetime" if isinstance(value, dt.datetime) else "$time": value.isoformat() + suffix}
    return {"$date": value.isoformat()} if isinstance(value, dt.date) else None


def _decode_clock(kind: type[dt.datetime] | type[dt.time], text: str) -> object:
    stamp, _, zone = text.rstrip("]").partition("[")
    value = kind.fromisoformat(stamp)
    if not zone:
        return value
    local = value.replace(tzinfo=timezone_named(zone))
    return local if local.utcoffset() == value.utcoffset() else local.replace(fold=1)


def _decode_relativedelta(parts: dict[str, Any]) -> object:
    from dateutil import relativedelta

    if "weekday" in parts:
        parts = {**parts, "weekday": relativedelta.weekday(*parts["weekday"])}
    return relativedelta.relativedelta(**parts)


def _as_pendulum(value: Any) -> object:
    import pendulum

    if isinstance(value, dt.timedelta):
        return pendulum.duration(days=value.days, seconds=value.seconds, microseconds=value.microseconds)
    if not isinstance(value, dt.date | dt.time):
        return pendulum.duration(
            **{unit: getattr(value, unit) for unit in _RELATIVE_UNITS if unit != "leapdays"}
        )
    return pendulum.instance(value, tz=getattr(value, "tzinfo", None))


_SCALARS: dict[str, Callable[[Any], object]] = {
    "$int": lambda text: int(decimal.Decimal(text)),
    "$float": float,
    "$str": lambda text: base64.b64decode(text).decode("utf-8", "surrogatepass"),
    "$bytes": base64.b64decode,
    "$decimal": decimal.Decimal,
    "$uuid": uuid.UUID,
    "$range": lambda bounds: range(*bounds),
    "$timezone": timezone_named,
    "$timedelta": lambda length: (
        dt.timedelta(*length) if type(length) is list else dt.timedelta(seconds=length)
    ),
    "$relativedelta": _decode_relativedelta,
    "$datetime": lambda text: _decode_clock(dt.datetime, text),
    "$time": lambda text: _decode_clock(dt.time, text),
    "$date": dt.date.fromisoformat,
}
_WRAPPERS: dict[str, Callable[[Any], object]] = {
    "$tuple": tuple,
    "$set": set,
    "$frozenset": frozenset,
    "$dict": dict,
    "$concat": "".join,
    "$lines": "\n".join,
    "$pathlib": pathlib.Path,
    "$pendulum": _as_pendulum,
}
# A value that holds one of these can be rebuilt only by importing the DAG file.
SOURCE_TAGS = frozenset({"$runtime", "$function", "$object"})
TAGS = frozenset(
    {*_SCALARS, *_WRAPPERS, *SOURCE_TAGS, "$path", "$file", "$literal", "$enum", "$param", "$mapped_arg"}
    | {"$xcom", "$xcom_map", "$xcom_zip", "$xcom_concat"}
    | {"$asset", "$asset_alias", "$asset_ref", "$asset_all", "$asset_any"}
)


def _refuse(tag: str, payload: Json) -> object:
    raise Unencodable(f"a {tag} value can't be rebuilt here")


def decode(value: Json, other: Callable[[str, Json], object] = _refuse) -> Any:
    """The Python value. `other` gets each tag that isn't plain data, with its payload still encoded."""
    if type(value) is list:
        return [decode(item, other) for item in value]
    if type(value) is not dict:
        return value
    tag = tag_of(value)
    if tag is None:
        return {key: decode(item, other) for key, item in value.items()}
    if tag in _SCALARS:
        return _SCALARS[tag](value[tag])
    if tag in _WRAPPERS:
        return _WRAPPERS[tag](decode(value[tag], other))
    return other(tag, value[tag])


def duration_seconds(value: Json) -> float | None:
    """An encoded number of seconds or timedelta as seconds; None for anything else."""
    if tag_of(value) == "$pendulum":
        value = value["$pendulum"]
    if tag_of(value) == "$timedelta":
        return seconds_of(decode(value))
    return value if type(value) in (int, float) else None


def resolve_path(root: str, path: str) -> str:
    """A `$path` in this checkout. What follows the leading `..` is kept as written."""
    while path == ".." or path.startswith("../"):
        root, path = os.path.dirname(root), path[3:] if path != ".." else "."
    return root if path == "." else f"{root}/{path}"
