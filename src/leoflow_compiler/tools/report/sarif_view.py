"""Diagnostics as SARIF 2.1.0, for code scanning."""

from __future__ import annotations

import inspect
import json
import os
from collections.abc import Sequence
from typing import Any, TextIO
from urllib.parse import quote

from leoflow_compiler.check.explain import opening
from leoflow_compiler.check.registry import built_in_rules
from leoflow_compiler.check.rule import Rule
from leoflow_compiler.core.diagnostics import Diagnostic, Span
from leoflow_compiler.core.paths import in_repository
from leoflow_compiler.core.version import __version__
from leoflow_compiler.tools.report import reach


def write(diagnostics: Sequence[Diagnostic], stream: TextIO) -> None:
    rules = sorted({found.rule for found in diagnostics})
    examples = {found.rule: found for found in diagnostics}
    described = [_rule(examples[rule_id]) for rule_id in rules]
    run = {
        "tool": {"driver": {"name": "leoflow", "version": __version__, "rules": described}},
        "columnKind": "unicodeCodePoints",
        "results": [_result(found, rules.index(found.rule)) for found in diagnostics],
    }
    document = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    stream.write(json.dumps(document, indent=2) + "\n")


def _rule(found: Diagnostic) -> dict[str, Any]:
    if found.rule in built_in_rules().ids:
        rule = built_in_rules().named(found.rule)
    else:
        rule = Rule(found.rule, found.severity, found.explanation or found.rule)
    explanation = _escaped(inspect.cleandoc(rule.explanation))
    return {
        "id": rule.id,
        "shortDescription": {"text": _escaped(opening(rule))},
        "fullDescription": {"text": " ".join(explanation.partition("\n\n")[0].split())},
        "help": {"text": explanation, "markdown": explanation},
        "defaultConfiguration": {"level": rule.severity},
    }


def _result(found: Diagnostic, rule_index: int) -> dict[str, Any]:
    lines = [found.message, f"help: {found.help}"]
    if extent := reach.extent(found):
        lines.insert(1, f"note: {extent}")
    return {
        "ruleId": found.rule,
        "ruleIndex": rule_index,
        "level": found.severity,
        "message": {"text": _escaped("\n".join(lines))},
        "locations": [_location(found.span)],
        "relatedLocations": [
            {"id": number, "message": {"text": _escaped(note.message)}, **_location(note.span)}
            for number, note in enumerate((*found.notes, *reach.others(found)))
        ],
    }


def _escaped(text: str) -> str:
    """A single brace would start a placeholder (section 3.11.5 of the specification)."""
    return text.replace("{", "{{").replace("}", "}}")


def _location(span: Span) -> dict[str, Any]:
    region = {
        "startLine": span.line,
        "startColumn": span.column,
        "endLine": span.end_line,
        "endColumn": span.end_column,
    }
    uri = quote(os.fsencode(in_repository(span.file)))
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}
