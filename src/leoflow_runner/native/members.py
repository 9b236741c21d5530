"""What the native context offers. Templates and functions are checked against this before they run."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from leoflow_runner.native import NeedsAirflow
from leoflow_runner.native.context import DATE_FORMATS, DATES, MACROS

# A kind names one of our stand-ins. PLAIN is any value that is the same on both paths.
PLAIN = ""
_ANY = "*"
# A kind that must be called, before the kind of its result.
_CALLABLE = "()"
CURRENT_CONTEXT = f"{_CALLABLE}context"
_PULL, _GET = f"{_CALLABLE}pull", f"{_CALLABLE}get"


def _plain(*names: str) -> dict[str, str]:
    return dict.fromkeys(names, PLAIN)


_DATED = (*DATE_FORMATS, *DATES, "task_instance_key_str")
_MEMBERS: dict[str, dict[str, str]] = {
    "context": _plain(*_DATED, "run_id", "params")
    | {name: name for name in ("ti", "dag", "dag_run", "task", "var", "conn", "macros")}
    | {"task_instance": "ti"},
    "ti": _plain("xcom_push", "task_id", "dag_id", "run_id", "try_number", "max_tries", "map_index")
    | {"xcom_pull": _PULL},
    "dag": _plain("dag_id"),
    "dag_run": _plain("dag_id", "run_id", "conf", "logical_date"),
    "task": _plain("task_id", "owner", "retries"),
    "macros": _plain(*MACROS),
    "var": {"value": "variables", "json": "variables"},
    "variables": {_ANY: PLAIN, "get": _GET},
    "conn": {_ANY: "connection", "get": f"{_CALLABLE}connection"},
    "connection": _plain("conn_id", "conn_type", "description", "host", "schema", "login", "password", "port")
    | _plain("extra", "extra_dejson"),
    "Variable": _plain("get", "set", "delete"),
    "ModelVariable": _plain("get", "set", "delete"),
    "Connection": {"get": f"{_CALLABLE}connection"},
    "BaseHook": {"get_connection": f"{_CALLABLE}connection"},
}


@dataclass
class Usage:
    """Follows what one task does with its context. Each method gives the kind of the result."""

    dag_id: str
    # Whether the run has a logical date.
    has_date: bool
    # Keys that the task's own arguments add to the context.
    own_keys: Collection[str] = ()
    pulls: bool = False

    def member(self, kind: str, name: object) -> str:
        if kind == "context" and name in self.own_keys:
            return PLAIN
        if kind == "context" and name in _DATED and not self.has_date:
            raise NeedsAirflow(f"it uses `{name}`, and the run has no logical date")
        members = _MEMBERS.get(kind, {})
        if not isinstance(name, str):
            raise NeedsAirflow(f"it looks up a computed name in `{kind}`")
        if name not in members and _ANY not in members:
            raise NeedsAirflow(f"it uses `{name}`" + ("" if kind == "context" else f" of `{kind}`"))
        return members[name] if name in members else members[_ANY]

    def call(self, kind: str, positional: int, keywords: Mapping[str | None, object]) -> str:
        """`keywords` has the value of each that is a literal."""
        if not kind.startswith(_CALLABLE):
            raise NeedsAirflow(f"it calls `{kind}`")
        if kind == _PULL:
            self.pulls = True
            unknown = keywords.keys() - {"task_ids", "key", "default", "dag_id"}
            if unknown or positional > 1 or keywords.get("dag_id", self.dag_id) != self.dag_id:
                raise NeedsAirflow("its `xcom_pull` reaches beyond this run's tasks")
        if kind == _GET and positional + len(keywords) != 2:
            raise NeedsAirflow("it gets a Variable with no default")
        return PLAIN if kind in (_PULL, _GET) else kind.removeprefix(_CALLABLE)

    @staticmethod
    def settle(kind: str) -> None:
        """The value goes where we can't follow it."""
        if kind != PLAIN:
            raise NeedsAirflow(f"it passes on `{kind.removeprefix(_CALLABLE)}` itself")
