"""What `macros` holds in a template, before plugins add to it."""

MACROS = frozenset(
    {"ds_add", "ds_format", "ds_format_locale", "datetime_diff_for_humans"}
    | {"datetime", "timedelta", "dateutil", "json", "random", "time", "uuid", "yaml"}
)
