"""A pod's requests and limits, which went from `resources=` to `container_resources=`."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from leoflow_artifact.airflow.airflow2.table import POD_RESOURCES
from leoflow_compiler.tools.fix.calls import Call
from leoflow_compiler.tools.fix.changes import Importer, Left, Manual, Migration, Splice
from leoflow_compiler.tools.fix.dicts import UnreadableDict, written_out
from leoflow_compiler.tools.fix.successors import Successors

OLD, NEW = "resources", "container_resources"
_CLASS = "V1ResourceRequirements"
_KUBERNETES_NAMES = {"ephemeral_storage": "ephemeral-storage", "gpu": "nvidia.com/gpu"}


def container_resources(call: Call, successors: Successors, imported: Importer) -> Iterator[Migration | Left]:
    if not (call.callee and OLD in call.keywords and successors.takes(call.callee, NEW)):
        return
    try:
        yield _translated(call, imported)
    except Manual as reason:
        problem = "Airflow 3 doesn't load a pod's requests and limits in `resources=`"
        yield Left(call.keywords[OLD], OLD, problem, str(reason))


def _translated(call: Call, imported: Importer) -> Migration:
    source, tree, value = call.source, call.family.own, call.value(OLD)
    made = tree.resolved(value)
    change = Migration()
    if isinstance(made, ast.Constant) and made.value is None:
        return change
    if NEW in call.keywords or call.may_unpack({NEW}):
        raise Manual(f"it may be given `{NEW}` too")
    if isinstance(made, ast.Call) and tree.real_name(made.func) == _CLASS:
        return Migration([Splice(*source.name_span(call.keywords[OLD]), NEW)])
    entries = _entries(call)
    # Any other keys are those of BaseOperator's own `resources`, which Airflow 3 still takes.
    if POD_RESOURCES.isdisjoint(entries):
        return change
    arguments = _arguments(entries)
    start, end = source.span(call.keywords[OLD])
    indent = source.before(start)
    text = ", ".join(arguments)
    if not indent.strip():
        lines = [f"{indent}    {argument}," for argument in arguments]
        text = source.newline.join(["", *lines, indent])
    name = imported(change, call, f"kubernetes.client.{_CLASS}")
    change.splices.append(Splice(start, end, f"{NEW}={name}({text})"))
    change.copied.append(value)
    return change


def _entries(call: Call) -> dict[str, str]:
    """The code for each key's value."""
    value = call.value(OLD)
    try:
        _, entries = written_out(call.family, call.family.own, value)
    except UnreadableDict:
        raise Manual("its keys aren't certain") from None
    if call.source.comments(*call.source.span(call.keywords[OLD])):
        raise Manual("a comment inside it would be lost")
    codes = {}
    for key, entry in entries.items():
        if isinstance(entry, ast.Constant) and entry.value is None:
            continue
        if isinstance(value, ast.Name):
            codes[key] = f'{value.id}["{key}"]'
        elif _may_be_rewritten(call, entry):
            raise Manual("one of its values holds a name of Airflow's")
        else:
            codes[key] = call.source.code(entry)
        # The Kubernetes client takes a quantity only as text.
        if isinstance(entry, ast.Constant) and type(entry.value) in (int, float):
            codes[key] = f"str({codes[key]})" if isinstance(value, ast.Name) else f'"{entry.value!r}"'
    return codes


def _may_be_rewritten(call: Call, value: ast.expr) -> bool:
    """A copy of the text would miss that edit."""
    for node in ast.walk(value):
        meanings = call.source.meanings(node.id) if isinstance(node, ast.Name) else ()
        if any(meaning and meaning.partition(".")[0] == "airflow" for meaning in meanings):
            return True
    return False


def _arguments(entries: dict[str, str]) -> list[str]:
    if entries.keys() <= {"requests", "limits"}:
        return [f"{key}={code}" for key, code in entries.items()]
    bounds: dict[str, list[str]] = {}
    for key, code in entries.items():
        if key not in POD_RESOURCES or "_" not in key:
            raise Manual(f"its key `{key}` has no successor beside the others")
        bound, _, resource = key.partition("_")
        bounds.setdefault(f"{bound}s", []).append(f'"{_KUBERNETES_NAMES.get(resource, resource)}": {code}')
    return [f"{bound}={{{', '.join(pairs)}}}" for bound, pairs in bounds.items()]
