"""What a reading of the clock gives under `compile.clock`. The machine's zone is taken to be UTC."""

from __future__ import annotations

import datetime as dt
import time
from typing import Any

from leoflow_shim.symbolic.assumptions import CLOCK
from leoflow_shim.symbolic.state import Opaque

_DAYS_AHEAD = {"yesterday": -1, "today": 0, "tomorrow": 1}


def pinned_time() -> dt.datetime | None:
    if CLOCK.pin is None:
        return None
    return dt.datetime.fromisoformat(CLOCK.pin[0])


def reading_at(now: dt.datetime, function: Any, package: str, args: Any, kwargs: dict[str, Any]) -> Any:
    name, owner = function.__name__, getattr(function, "__self__", None)
    if package == "time":
        return _of_time(now, function, args)
    zone = next(iter([*args, *kwargs.values()]), None)
    if package == "pendulum":
        return _of_pendulum(now, name, owner, zone)
    if not (isinstance(owner, type) and issubclass(owner, dt.date)):
        raise Opaque(frozenset({CLOCK}))
    if zone is None:
        return owner.fromtimestamp(now.timestamp())
    return owner.fromtimestamp(now.timestamp(), zone)  # type: ignore[call-arg]


def _of_time(now: dt.datetime, function: Any, args: Any) -> Any:
    name = function.__name__
    if name == "time":
        return now.timestamp()
    if name == "time_ns":
        return round(now.timestamp() * 1_000_000) * 1000
    if name in ("gmtime", "localtime", "ctime"):
        return function(now.timestamp())
    if name in ("strftime", "asctime"):
        return function(*args, time.gmtime(now.timestamp()))
    # Such as `monotonic`, which tells no date.
    raise Opaque(frozenset({CLOCK}))


def _of_pendulum(now: dt.datetime, name: str, owner: Any, zone: Any) -> Any:
    import pendulum

    moment = pendulum.instance(now).in_timezone("UTC" if zone in (None, "local") else zone)
    if owner is pendulum.Date:
        return moment.date()
    if name in _DAYS_AHEAD and not isinstance(owner, type):
        return moment.start_of("day").add(days=_DAYS_AHEAD[name])
    return moment
