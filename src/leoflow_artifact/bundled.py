"""What `leoflow bundle` writes beside each artifact, and the loader reads."""

from __future__ import annotations

import hashlib
from typing import TypedDict

from leoflow_artifact.model import Task
from leoflow_artifact.values import Json

# The folder of a bundle that Airflow doesn't parse.
INNER = "_leoflow"
# Its operators come with Airflow and import no library, so the loader uses the classes themselves.
STANDARD = "airflow.providers.standard."


class OperatorClass(TypedDict):
    """Enough of an operator's class to stand in for it without importing it."""

    # Its nearest ancestor that costs nothing to import.
    base: str
    # Where a decorator's class is defined.
    path: str
    # Such as `ui_color` and `template_fields`, encoded.
    attributes: dict[str, Json]
    # By template field that just holds an argument: that argument's name, and its encoded default.
    fields: dict[str, tuple[str, Json]]
    # By the name of each extra link: the XCom key that holds its address.
    links: dict[str, str]


class Plan(TypedDict):
    """How to load one DAG. Paths are relative to the project's root, which is relative to INNER."""

    root: str
    # By absolute path in a deployment: its folder in the project.
    paths: dict[str, str]
    # The digest of each file that the DAG was compiled from.
    files: dict[str, str]
    # Empty unless scheduling needs the source.
    source_reasons: list[str]
    classes: dict[str, OperatorClass]


def class_key(task: Task) -> str:
    """Where a plan has the facts of the task's class, or of the provider's class that it extends."""
    if task.decorator:
        return f"@{task.decorator}"
    return str(task.subclass.get("base", task.operator_class))


def is_built_for_parsing(task: Task) -> bool:
    """Whether the DAG processor gets the real operator."""
    return not task.from_source and str(task.operator_class).startswith(STANDARD)


def digest_of(data: bytes) -> str:
    """The same after git has converted the line endings."""
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()
