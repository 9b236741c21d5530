"""XComs in the form that Airflow stores, so that they pass between the two paths."""

from __future__ import annotations

import datetime as dt
import decimal
import enum
import pkgutil
import uuid
import zoneinfo
from typing import Any

_CLASS, _VERSION, _DATA = "__classname__", "__version__", "__data__"
_COLLECTIONS = {f"builtins.{kind.__name__}": kind for kind in (tuple, set, frozenset)}
_MOMENTS = ("datetime.datetime", "pendulum.datetime.DateTime")
_DAYS = ("datetime.date", "pendulum.date.Date")
_DURATION = "datetime.timedelta"
_FIXED_ZONE, _STANDARD_ZONE = "pendulum.tz.timezone.FixedTimezone", "zoneinfo.ZoneInfo"
_ZONES = (_FIXED_ZONE, _STANDARD_ZONE, "pendulum.tz.timezone.Timezone")
_READABLE = frozenset({*_COLLECTIONS, *_MOMENTS, *_DAYS, *_ZONES, _DURATION, "decimal.Decimal", "uuid.UUID"})


def _name_of(value: object) -> str:
    return f"{type(value).__module__}.{type(value).__name__}"


def _tagged(name: str, data: Any, version: int = 1) -> dict[str, Any]:
    return {_CLASS: name, _VERSION: version, _DATA: serialised(data)}


def serialised(value: Any) -> Any:
    name = _name_of(value)
    if isinstance(value, enum.Enum) and isinstance(value, int | float | str):
        return value.value
    if value is None or isinstance(value, int | float | str):
        return value
    if isinstance(value, list):
        return [serialised(item) for item in value]
    if isinstance(value, dict):
        if _CLASS in value or "__id__" in value:
            raise AttributeError(f"an XCom can't have the key {_CLASS} or __id__")
        return {str(key): serialised(item) for key, item in value.items()}
    if name in _COLLECTIONS:
        return _tagged(name, list(value))
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return _tagged("builtins.tuple", list(value))
    if name in _MOMENTS:
        return _tagged(name, {"timestamp": value.timestamp(), "tz": value.tzinfo and _zone(value.tzinfo)}, 2)
    if name == _DURATION:
        return _tagged(name, value.total_seconds(), 2)
    if name in _DAYS:
        return _tagged(name, value.isoformat(), 2)
    if name in _ZONES:
        return _tagged(name, _zone(value)[0])
    if type(value) is decimal.Decimal:
        exponent = value.as_tuple().exponent
        if isinstance(exponent, int) and exponent >= 0:
            return _tagged(name, int(value))
        return _tagged(name, float(value))
    if type(value) is uuid.UUID:
        return _tagged(name, str(value))
    raise TypeError(f"an XCom can't hold a value of {type(value)}")


def _zone(zone: Any) -> tuple[str | int, str, int, bool]:
    """Its name or offset, its class, a version, and whether it could be identified at all."""
    if _name_of(zone) == _FIXED_ZONE:
        return zone.offset or "UTC", _FIXED_ZONE, 1, True
    name = None
    for key in ("key", "name", "zone"):
        if hasattr(zone, key):
            name = getattr(zone, key)
            break
    if name:
        return name, _name_of(zone), 1, True
    if zone.utcoffset(None) == dt.timedelta(0):
        return "UTC", _FIXED_ZONE, 1, True
    return "", "", 0, False


def restored(held: Any) -> Any:
    if isinstance(held, list):
        return [restored(item) for item in held]
    if not isinstance(held, dict):
        return held
    if _CLASS not in held:
        return {key: restored(item) for key, item in held.items()}
    name, data = held[_CLASS], restored(held[_DATA])
    if name in _COLLECTIONS:
        return _COLLECTIONS[name](data)
    if name in _ZONES:
        return _zone_from(data, name)
    if name == _DURATION:
        return dt.timedelta(seconds=data)
    kind = pkgutil.resolve_name(name)
    if name in _MOMENTS:
        # Airflow gives back every moment's zone as pendulum's.
        return kind.fromtimestamp(data["timestamp"], tz=data["tz"] and _zone_from(data["tz"][0], _FIXED_ZONE))
    if name in _DAYS:
        return kind.fromisoformat(data)
    return kind(str(data))


def _zone_from(data: Any, name: str) -> dt.tzinfo:
    import pendulum

    return zoneinfo.ZoneInfo(data) if name == _STANDARD_ZONE else pendulum.timezone(data)


def is_readable(held: Any) -> bool:
    if isinstance(held, dict):
        # The last two are a tag of Airflow 2's, which Airflow still reads.
        known = held.get(_CLASS, _DURATION) in _READABLE and not {"__type", "__var"} <= held.keys()
        return known and all(map(is_readable, held.values()))
    return not isinstance(held, list) or all(map(is_readable, held))
