"""The guards around reading an attribute and assigning to one."""

from __future__ import annotations

import datetime as dt
import os
import posix
import sys
import types
from typing import Any

from leoflow_artifact.airflow.airflow2.differences import NEW_DAG_ATTRIBUTES, NEW_TRIGGER_RULES
from leoflow_artifact.airflow.airflow2.table import TRIGGER_RULES
from leoflow_shim.api import legacy
from leoflow_shim.api.dag import DAG
from leoflow_shim.api.task import TriggerRule
from leoflow_shim.core.real_modules import is_real
from leoflow_shim.core.session import session
from leoflow_shim.guards import library, newer_members
from leoflow_shim.guards.descriptions import DESCRIBING, description
from leoflow_shim.guards.frames import caller_of
from leoflow_shim.guards.unknown_classes import UnknownBase
from leoflow_shim.symbolic.assumptions import Source
from leoflow_shim.symbolic.changed import current
from leoflow_shim.symbolic.environment import environ
from leoflow_shim.symbolic.text import text_of
from leoflow_shim.symbolic.value import RuntimeValue, derive, unknown


def attribute(owner: Any, name: str) -> Any:
    """`owner.name`, where that may be a fact about the host, or a trigger rule of Airflow 2."""
    owner = current(owner)
    if name in DESCRIBING:
        return description(owner, name)
    if name.lower() in TRIGGER_RULES and isinstance(owner, type) and owner.__name__ == "TriggerRule":
        return name.lower()
    if session.airflow2_rules and name in NEW_DAG_ATTRIBUTES and type(owner) is DAG:
        return legacy.new_dag_attribute(owner, name)
    if session.airflow2_rules and owner is TriggerRule and name.lower() in NEW_TRIGGER_RULES:
        raise AttributeError(f"Airflow 2 has no trigger rule {name}")
    if name == "__file__" and isinstance(owner, RuntimeValue):
        return owner._leo_attribute(name)
    if name == "f_back" and isinstance(owner, types.FrameType):
        return caller_of(owner)
    if name == "__dict__" and isinstance(hidden := unknown_members(owner), RuntimeValue):
        return derive(f"{text_of(hidden, atom=True)}.__dict__", vars, hidden, deep=False)
    if name == "__class__" and isinstance(owner, RuntimeValue):
        return derive(f"{text_of(owner, atom=True)}.__class__", type, owner, deep=False)
    if (owner is os or owner is posix) and name in ("environ", "environb"):
        return environ
    if owner is sys and name == "version_info":
        return library.python_version()
    if owner is sys and name == "platform":
        # Where Airflow is deployed, whatever the machine that compiles.
        return "linux"
    if type(owner) is types.ModuleType and owner.__name__ not in session.module_names:
        installed = name in library.INSTALLATION_ATTRIBUTES and sys.modules.get(owner.__name__) is owner
        if name in library.HOST_ATTRIBUTES.get(owner.__name__, ()) or (installed and is_real(owner.__name__)):
            return unknown(f"{owner.__name__}.{name}", Source("host", "the Python installation"))
    if isinstance(owner, os.stat_result) and name in library.STAT_ATTRIBUTES:
        return unknown(f"os.stat(...).{name}", Source("host", "a file's times or owner"))
    if name == "age" and isinstance(owner, dt.date):
        return unknown(f"{text_of(owner)}.age", Source("clock"))
    return getattr(newer_members.reading(owner, name), name)


def unknown_members(owner: Any) -> Any:
    """Which members a class has isn't known if its base isn't."""
    return owner._leo_unknown() if isinstance(owner, UnknownBase) and not owner._leo_airflows else owner


def assigned_to(owner: Any) -> Any:
    """An attribute set on an imported module or class is there for the tasks too."""
    if isinstance(owner, type | types.ModuleType):
        module = owner.__module__ if isinstance(owner, type) else owner.__name__
        session.changed_process |= module not in session.module_names
    return owner
