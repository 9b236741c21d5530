"""Dates as Airflow takes them. Also `airflow.sdk.timezone`."""

from __future__ import annotations

import datetime as dt
from typing import Any

from leoflow_artifact.airflow.settings import TIMEZONE
from leoflow_shim.api.settings import default_timezone, setting
from leoflow_shim.core.session import session
from leoflow_shim.symbolic.assumptions import Source
from leoflow_shim.symbolic.changed import holds_runtime
from leoflow_shim.symbolic.clock import pinned_time
from leoflow_shim.symbolic.hooks import hooks
from leoflow_shim.symbolic.text import call_text
from leoflow_shim.symbolic.value import RuntimeValue, derive_call, unknown


def in_utc(value: Any, argument: str) -> Any:
    if value is None or isinstance(value, RuntimeValue):
        return value
    if not isinstance(value, dt.datetime):
        session.reject(
            AttributeError,
            "invalid-argument",
            f"`{argument}` must be a datetime, not a {type(value).__name__}",
            f'write `{argument}=pendulum.datetime(2025, 1, 1, tz="UTC")`',
            argument=argument,
        )
        return None
    if value.utcoffset() is None and default_timezone() is not dt.UTC:
        import pendulum

        offset = pendulum.instance(value, default_timezone()).utcoffset() or dt.timedelta()
    else:
        offset = value.utcoffset() or dt.timedelta()
    return dt.datetime(*value.timetuple()[:6], value.microsecond, tzinfo=dt.UTC) - offset


def as_pendulum(value: Any) -> Any:
    """What a file gets when it reads a date back."""
    if not isinstance(value, dt.datetime):
        return value
    import pendulum

    return pendulum.instance(value)


def parse(string: Any, timezone: Any = None, *, strict: bool = False) -> Any:
    import pendulum

    return hooks.guarded(pendulum.parse)(string, tz=timezone or setting(TIMEZONE, "UTC"), strict=strict)


def utcnow() -> RuntimeValue:
    return unknown("timezone.utcnow()", Source("clock"), shadow=pinned_time() or dt.datetime.now(dt.UTC))


def datetime(*args: Any, **kwargs: Any) -> Any:
    return hooks.guarded(dt.datetime)(*args, **{"tzinfo": default_timezone(), **kwargs})


def convert_to_utc(value: Any) -> Any:
    if isinstance(value, RuntimeValue):
        return derive_call("timezone.convert_to_utc", convert_to_utc, (value,), {})
    return as_pendulum(in_utc(value, "value"))


def make_aware(value: Any, timezone: Any = None) -> Any:
    if holds_runtime((value, timezone)):
        return derive_call("timezone.make_aware", make_aware, (value, timezone), {})
    if value.tzinfo is not None:
        raise ValueError(f"{call_text('make_aware', (value,), {})} needs a datetime with no time zone")
    timezone = timezone or default_timezone()
    attach = getattr(timezone, "localize", None) or getattr(timezone, "convert", None)
    return attach(value.replace(fold=1)) if attach else value.replace(fold=1, tzinfo=timezone)


def coerce_datetime(v: Any, tz: Any = None) -> Any:
    if holds_runtime((v, tz)):
        return derive_call("timezone.coerce_datetime", coerce_datetime, (v, tz), {})
    return as_pendulum(v if v is None or v.tzinfo else make_aware(v, tz))
