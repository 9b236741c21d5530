"""Changes to what calls are given: the arguments of a class that moved, and those of `days_ago`."""

from __future__ import annotations

import ast
import json

from leoflow_artifact.airflow.airflow2 import table
from leoflow_compiler.tools.fix.calls import Call
from leoflow_compiler.tools.fix.changes import Manual, Migration, Splice
from leoflow_compiler.tools.fix.defaults import default_for
from leoflow_compiler.tools.fix.keywords import rename
from leoflow_compiler.tools.fix.source import Argument


def move_arguments(call: Call, change: Migration, move: table.Move, *, is_operator: bool) -> None:
    """As `airflow2.moved_arguments` does to the values."""
    _require_all_in_view(call, move)
    keywords = call.keywords
    given = set(keywords)
    for old, new in move.renamed.items():
        if old in keywords:
            rename(call, change, old, new)
            given.add(new)
        elif is_operator and (default := default_for(call.family, call.node, old)):
            if new in keywords:
                raise Manual(f"it has `{new}`, and `default_args` give it `{old}`")
            change.appended.append((call.node, f"{new}={default}"))
            given.add(new)
    for target, names in move.gathered.items():
        _gather(call, change, target, names)
    for name, value in move.added.items():
        if name not in given:
            code = json.dumps(value) if isinstance(value, str) else value
            change.appended.append((call.node, f"{name}={code}"))


def _require_all_in_view(call: Call, move: table.Move) -> None:
    """An argument that changes mustn't be able to arrive in any other way than as a keyword of this call."""
    old = set(move.renamed)
    for names in move.gathered.values():
        old.update(names)
    affected = {*old, *move.renamed.values(), *move.gathered, *move.added}
    if call.may_unpack({*affected, "default_args", "dag"}):
        raise Manual("`**` may give it an argument that changes")
    for name in sorted(move.renamed):
        if call.family.sets_attribute(name):
            raise Manual(f"`{name}` is also set as an attribute")
    tree = call.family.own
    if tree.real_name(call.node.func) == "partial":
        method = tree.parents[call.node]
        match tree.parents[method]:
            case ast.Call(func=ast.Attribute(attr="expand"), keywords=mapped):
                if all(one.arg and one.arg not in affected for one in mapped):
                    return
        raise Manual("its mapping may give it an argument that changes")


def _gather(call: Call, change: Migration, target: str, names: tuple[str, ...]) -> None:
    source, keywords = call.source, call.keywords
    entries = []
    for name in names:
        if name in keywords:
            entries.append(f'"{name}": {source.value_code(keywords[name])}')
        elif default := default_for(call.family, call.node, name):
            entries.append(f'"{name}": {default}')
    if not entries:
        return
    if target in keywords:
        if not isinstance(keywords[target].value, ast.Dict):
            raise Manual(f"`{target}` isn't written as a dict")
        entries.append(f"**{source.value_code(keywords[target])}")
    text = f"{target}={{{', '.join(entries)}}}"
    taken = [name for name in keywords if name in (*names, target)]
    if not taken:
        change.appended.append((call.node, text))
        return
    if len(taken) > 1 and sum(map(call.has_effects, keywords)) > 1 and any(map(call.has_effects, taken)):
        raise Manual("its arguments run code, and would do so in another order")
    change.splices.append(Splice(*source.span(keywords[taken[0]]), text))
    change.removed += [keywords[name] for name in taken[1:]]
    change.copied += [keywords[name].value for name in taken]


def days_ago(found: Call, pendulum: str) -> str:
    """The expression that `legacy.days_ago` evaluates."""
    source, call = found.source, found.node
    names = ("n", "hour", "minute", "second", "microsecond")
    given: dict[str, Argument] = {**dict(zip(names, call.args, strict=False)), **found.keywords}
    unpacks = len(found.keywords) < len(call.keywords)
    unpacks |= any(isinstance(one, ast.Starred) for one in call.args)
    if unpacks or "n" not in given or not given.keys() <= set(names):
        raise Manual("its arguments aren't written out")
    if source.comments(*source.span(call)):
        raise Manual("a comment inside the call would be lost")
    days = given["n"].value if isinstance(given["n"], ast.keyword) else given["n"]
    count = source.value_code(given["n"])
    is_enclosed = count != source.code(days)
    if isinstance(days, ast.UnaryOp) and isinstance(days.op, ast.USub) and not is_enclosed:
        count = count.removeprefix("-").lstrip()
    elif is_enclosed or isinstance(days, ast.Name | ast.Constant | ast.Attribute | ast.Call | ast.Subscript):
        count = count if count == "0" else f"-{count}"
    else:
        count = f"-({count})"
    times = {name: source.value_code(given[name]) for name in names[1:] if name in given}
    time = ", ".join(f"{name}={value}" for name, value in times.items() if value != "0")
    strings = [node for node in source.tree.ancestors(call) if isinstance(node, ast.JoinedStr)]
    zone = "'UTC'" if strings and source.code(strings[-1]).endswith('"') else '"UTC"'
    return f"{pendulum}.today({zone}).add(days={count})" + (f".set({time})" if time else "")
