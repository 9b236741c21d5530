"""From the model's encoded values to the plain JSON that format 1.0 holds."""

from __future__ import annotations

import json
import re

from leoflow_artifact.model import Dag
from leoflow_artifact.values import Json, decode, payloads, seconds_of, tag_of
from leoflow_compiler.loading.redaction.artifacts import STAND_IN
from leoflow_compiler.targets.format_1.refusals import Uncarried

# Arguments reach a pod in one environment variable, and Linux limits those to 128 KiB.
MOST_BYTES = 100 * 1024
_ID = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_-]{0,199}")
_IN_A_TASK = "build it inside a `@task`"
_RESHAPE = ("results that are mapped, zipped or joined", "combine them in a `@task`")
_PATH = ("a path of this checkout", "write the path that the file has in the image")
_UNCARRIED = {
    "$xcom": ("a task's result inside another value", "pass the result as a whole argument of a `@task`"),
    "$xcom_map": _RESHAPE,
    "$xcom_zip": _RESHAPE,
    "$xcom_concat": _RESHAPE,
    "$path": _PATH,
    "$concat": _PATH,
    "$tuple": ("a tuple, which would arrive as a list", "write a list"),
    "$set": ("a set, which isn't JSON", "write a list"),
    "$dict": ("a dict whose keys aren't all text", "write the keys as text"),
    "$enum": ("a member of an enum, which isn't JSON", "write the member's value"),
    "$param": ("a DAG param as an object", 'write the template "{{ params.NAME }}"'),
    "$literal": ("a `literal` with template marks, which would be rendered", "wrap the text in `{% raw %}`"),
    "$function": ("a function, which isn't JSON", "do that work in a `@task`"),
    "$object": ("an object, which isn't JSON", f"pass plain data, or {_IN_A_TASK}"),
    "$int": ("an integer too large for JSON to keep exact", "pass it as text"),
    "$float": ("NaN or infinity, which isn't JSON", "pass it as text"),
}


def plain(value: Json) -> Json:
    """Raises Uncarried unless the task would get the same value from JSON."""
    tag = tag_of(value)
    if type(value) is list:
        return [plain(item) for item in value]
    if tag is None:
        return {key: plain(item) for key, item in value.items()} if type(value) is dict else value
    held = value[tag]
    if tag == "$file":
        return held["text"]
    if tag == "$dict" and all(type(key) is str for key, _ in held):
        return {key: plain(item) for key, item in held}
    if tag == "$literal" and not has_template(plain(held)):
        return plain(held)
    if tag == "$runtime" and STAND_IN.search(held):
        raise Uncarried(
            "a secret that is written in the source",
            'keep it in a Variable, and use a template such as "{{ var.value.NAME }}"',
        )
    if tag == "$runtime":
        raise Uncarried(
            f"`{held}`, which is known only at run time",
            'write the value out, use a template such as "{{ var.value.NAME }}", or read it inside a `@task`',
        )
    usual = (f"a {tag[1:]} value, which isn't JSON", f"pass text or a number, or {_IN_A_TASK}")
    raise Uncarried(*_UNCARRIED.get(tag, usual))


def has_template(value: Json) -> bool:
    return re.search(r"\{[{%#]", json.dumps(value)) is not None


def results(value: Json, dag: Dag) -> list[str] | None:
    """The tasks whose results make up this whole argument; None if it isn't made of results."""
    items = value["$tuple"] if tag_of(value) == "$tuple" else value if type(value) is list else [value]
    if not items or any(tag_of(item) != "$xcom" for item in items):
        return None
    if tag_of(value) == "$tuple":
        raise Uncarried(*_UNCARRIED["$tuple"])
    if type(value) is list and len(value) == 1:
        raise Uncarried("a list of one result, which would arrive without the list", "pass the result itself")
    for xcom in payloads(value, "$xcom"):
        require_delivered(xcom["task_id"], xcom["key"], dag)
    return [item["$xcom"]["task_id"] for item in items]


def require_delivered(task_id: str, key: Json, dag: Dag) -> None:
    if key != "return_value":
        raise Uncarried(
            f"the key `{key}` of `{task_id}`, and only return values are delivered",
            "take the whole return value, and pick from it inside a `@task`",
        )
    task = dag.tasks_by_id.get(task_id)
    if task and (task.type in ("bash", "empty") or task.decorator == "task.bash"):
        raise Uncarried(
            f"the result of `{task_id}`, which runs as a bash task and so pushes none",
            f"make `{task_id}` a `@task` that returns the value",
        )


def seconds(value: Json) -> Json:
    """A timedelta as a number, and any other value as it is."""
    while tag_of(value) == "$pendulum":
        value = value["$pendulum"]
    return seconds_of(decode(value)) if tag_of(value) == "$timedelta" else plain(value)


def whole(value: Json, least: int, most: int = 2**31 - 1) -> int:
    if type(value) not in (int, float) or value != int(value) or not least <= value <= most:
        limits = f"from {least} to {most}" if most < 2**31 - 1 else f"of at least {least}"
        raise Uncarried(f"{value}, where only a whole number {limits} fits", "give such a number")
    return int(value)


def is_id(text: str) -> bool:
    return _ID.fullmatch(text) is not None
