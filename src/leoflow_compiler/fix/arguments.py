"""Changes to what calls are given: keywords, trigger rules, and the arguments of a class that moved."""

from __future__ import annotations

import json
from collections.abc import Container, Iterator, Mapping

import libcst as cst

from leoflow_artifact.airflow2 import table
from leoflow_compiler.fix.changes import Change, Manual, Splice
from leoflow_compiler.fix.source import Source

_EVERY_RENAME = table.DAG_ARGUMENTS | table.OPERATOR_ARGUMENTS
_EVERY_RENAME |= {old: new for renames in table.CLASS_ARGUMENTS.values() for old, new in renames.items()}


def keywords_of(call: cst.Call) -> dict[str, cst.Arg]:
    return {argument.keyword.value: argument for argument in call.args if argument.keyword}


def renamed_keywords(
    source: Source, call: cst.Call, renames: Mapping[str, str | None], warned: Container[tuple[int, int]]
) -> Iterator[Change]:
    """`warned` are the places of warnings: only evaluation knows a project's own operators."""
    keywords = keywords_of(call)
    by_successor: dict[str, list[cst.Arg]] = {}
    for name, argument in keywords.items():
        if name in renames or (name in _EVERY_RENAME and source.place(argument) in warned):
            new = renames.get(name, _EVERY_RENAME[name])
            if new is None or (name == "timetable" and source.code(argument.value) == "None"):
                yield Change(removed=[argument])
            else:
                by_successor.setdefault(new, []).append(argument)
    for new, (*overruled, winner) in by_successor.items():
        change = Change(removed=overruled)
        _rename(source, change, keywords, winner, new)
        yield change


def _rename(source: Source, change: Change, keywords: Mapping[str, cst.Arg], old: cst.Arg, new: str) -> None:
    """Where both spellings are given the old one wins, as it did in Airflow 2."""
    assert old.keyword
    change.splices.append(Splice(*source.span(old.keyword), new))
    change.removed += [keywords[new]] if new in keywords else []


def move_arguments(source: Source, change: Change, call: cst.Call, move: table.Move) -> None:
    """As `airflow2.moved_arguments` does to the values."""
    in_function = any(isinstance(node, cst.FunctionDef | cst.Lambda) for node in source.ancestors(call))
    if in_function and any(argument.star for argument in call.args):
        raise Manual("a function gives it `**` arguments, which may hold old names")
    keywords = keywords_of(call)
    given = set(keywords)
    for old, new in move.renamed.items():
        if old in keywords:
            _rename(source, change, keywords, keywords[old], new)
            given.add(new)
        elif new not in keywords and (default := _default(source, old)):
            change.appended.append((call, f"{new}={default}"))
            given.add(new)
    for target, names in move.gathered.items():
        values = {
            name: source.code(keywords[name].value) if name in keywords else _default(source, name)
            for name in names
        }
        if entries := [f'"{name}": {value}' for name, value in values.items() if value]:
            entries += [f"**{source.code(keywords[target].value)}"] if target in keywords else []
            text = f"{target}={{{', '.join(entries)}}}"
            if taken := [argument for name, argument in keywords.items() if name in (*names, target)]:
                change.splices.append(Splice(*source.span(taken[0]), text))
                change.removed += taken[1:]
            else:
                change.appended.append((call, text))
    for name, value in move.added.items():
        if name not in given:
            change.appended.append((call, f"{name}={json.dumps(value) if isinstance(value, str) else value}"))


def _default(source: Source, name: str) -> str | None:
    """The value that the file's `default_args` give this argument, which the new class wouldn't look for."""
    values = {
        source.code(entry.value)
        for entry in source.all(cst.DictElement)
        if _text(entry.key) == name and "default_args" in _label(source, source.parents[entry]).lower()
    }
    return values.pop() if len(values) == 1 else None


def trigger_rules(source: Source) -> Iterator[Change]:
    for string in source.all(cst.SimpleString):
        old = string.raw_value
        # "dummy" is a trigger rule only where something says so.
        if old in table.TRIGGER_RULES and (label := _label(source, string)):
            is_constant = "_" in old and isinstance(source.parents[string], cst.Assign)
            if is_constant or "trigger_rule" in label.lower():
                new = string.value.replace(old, table.TRIGGER_RULES[old])
                yield Change([Splice(*source.span(string), new)])
    for attribute in source.all(cst.Attribute):
        rule = table.TRIGGER_RULES.get(attribute.attr.value.lower())
        if rule and attribute.attr.value.isupper() and _is_trigger_rule(source, attribute.value):
            yield Change([Splice(*source.span(attribute.attr), rule.upper())])


def _is_trigger_rule(source: Source, node: cst.BaseExpression) -> bool:
    if isinstance(node, cst.Attribute):
        return node.attr.value == "TriggerRule"
    meanings = source.assigned.get(node.value, ()) if isinstance(node, cst.Name) else ()
    return any(meaning and meaning.endswith(".TriggerRule") for meaning in meanings)


def _label(source: Source, value: cst.CSTNode) -> str:
    """The keyword, key, parameter or variable that a value is given to."""
    match source.parents[value]:
        case cst.Arg(keyword=cst.Name(value=name)) | cst.Param(name=cst.Name(value=name)):
            return name
        case cst.DictElement(key=key) if key is not value:
            return _text(key) or ""
        case cst.Assign(targets=[cst.AssignTarget(target=target), *_]) | cst.AnnAssign(target=target):
            return source.code(target)
        case cst.IfExp() as choice:
            return _label(source, choice)
    return ""


def _text(node: cst.BaseExpression) -> str | None:
    return node.raw_value if isinstance(node, cst.SimpleString) else None


def days_ago(source: Source, call: cst.Call, pendulum: str) -> str:
    """The expression that `legacy.days_ago` evaluates."""
    names = ("n", "hour", "minute", "second", "microsecond")
    given = dict(zip(names, (one for one in call.args if not one.keyword), strict=False)) | keywords_of(call)
    if any(one.star for one in call.args) or "n" not in given or not given.keys() <= set(names):
        raise Manual("its arguments aren't written out")
    if "#" in source.code(call):
        raise Manual("a comment inside the call would be lost")
    days = given["n"].value
    count = source.code(days)
    if isinstance(days, cst.UnaryOperation) and isinstance(days.operator, cst.Minus):
        count = source.code(days.expression)
    elif days.lpar or isinstance(days, cst.Name | cst.BaseNumber | cst.Attribute | cst.Call | cst.Subscript):
        count = count if count == "0" else f"-{count}"
    else:
        count = f"-({count})"
    times = {name: source.code(given[name].value) for name in names[1:] if name in given}
    time = ", ".join(f"{name}={value}" for name, value in times.items() if value != "0")
    strings = [node for node in source.ancestors(call) if isinstance(node, cst.FormattedString)]
    zone = "'UTC'" if strings and strings[0].end == '"' else '"UTC"'
    return f"{pendulum}.today({zone}).add(days={count})" + (f".set({time})" if time else "")
