"""A rule's description as Markdown, for `leoflow explain` and for docs/rules.md alike."""

from __future__ import annotations

import inspect
import re
import textwrap
from collections.abc import Iterator

from leoflow_compiler.check.registry import built_in_rules
from leoflow_compiler.check.rule import Rule, Snippet
from leoflow_compiler.project.config.model import CONFIG_NAME

_LANGUAGES = {"py": "python", "yaml": "yaml", "sql": "sql", "sh": "sh", "json": "json"}
_INTRODUCTION = """\
<!-- Written by `make golden` from the rules' own files. -->

# Rules

An error keeps a file from compiling; a warning is about something that loads but will misbehave.
`leoflow explain RULE` prints a section of this page. [The command line](cli.md#ignoring-a-finding) says how
to ignore a finding."""


def opening(rule: Rule) -> str:
    """The explanation's first sentence."""
    paragraph = " ".join(inspect.cleandoc(rule.explanation).partition("\n\n")[0].split())
    return re.split(r"(?<=\.) (?=[A-Z`])", paragraph)[0]


def describe(rule: Rule) -> str:
    kind = "An error that can be ignored." if rule.ignorable else "An error."
    parts = [f"## {rule.id}", "A warning." if rule.severity == "warning" else kind]
    parts.append(inspect.cleandoc(rule.explanation))
    for heading, snippets in (("Reported:", rule.invalid), ("Accepted:", rule.valid)):
        if snippets:
            parts += [heading, *_blocks(Snippet(one) if isinstance(one := snippets[0], str) else one)]
    return "\n\n".join(parts)


def rules_page() -> str:
    rules = built_in_rules().all
    rows = [f"| [`{one.id}`](#{one.id}) | {one.severity} | {_cell(opening(one))} |" for one in rules]
    table = "\n".join(["| Rule | Severity | Finds |", "|---|---|---|", *rows])
    return "\n\n".join([_INTRODUCTION, table, *map(describe, rules)]) + "\n"


def _cell(text: str) -> str:
    return text.replace("|", r"\|")


def _blocks(snippet: Snippet) -> Iterator[str]:
    files = {"dag.py": snippet.source, CONFIG_NAME: snippet.config, **snippet.files}
    files = {name: textwrap.dedent(text).strip("\n") for name, text in files.items() if text.strip()}
    for name, text in files.items():
        label = "" if files.keys() == {"dag.py"} else f"`{name}`\n\n"
        yield f"{label}```{_LANGUAGES.get(name.rpartition('.')[2], 'text')}\n{text}\n```"
