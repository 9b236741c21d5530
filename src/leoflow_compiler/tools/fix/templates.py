"""The names in a Jinja template that have one successor."""

from __future__ import annotations

import re

from leoflow_artifact.airflow.airflow2.members import EXECUTION_DATE_VARIABLE, LOGICAL_DATE_VARIABLE

# These hold no quotes, so they fit into any Python string.
_SUCCESSORS = {
    "execution_date": "logical_date",
    "dag_run.execution_date": "dag_run.logical_date",
    "ti.execution_date": "logical_date",
    "task_instance.execution_date": "logical_date",
    "yesterday_ds": "macros.ds_add(ds, -1)",
    "tomorrow_ds": "macros.ds_add(ds, 1)",
    "yesterday_ds_nodash": "((logical_date - macros.timedelta(days=1)) | ds_nodash)",
    "tomorrow_ds_nodash": "((logical_date + macros.timedelta(days=1)) | ds_nodash)",
}
_TAG = re.compile(r"\{\{.*?\}\}|\{%.*?%\}", re.DOTALL)
# Strings come first, so that a name inside one is skipped.
_NAME = re.compile(rf"""'[^']*'|"[^"]*"|(?<![\w.])({"|".join(map(re.escape, _SUCCESSORS))})\b(?!\s*=[^=])""")
# These may give a name another meaning.
_REDEFINES = re.compile(r"\{%[-+]?\s*(raw|macro|import|from)\b")
_BINDS = re.compile(r"\{%[-+]?\s*(?:set|for|with)\s+([\w\s,]+?)\s*(?:=|\bin\b|-?%\})")
RELIED_ON = {"logical_date", "ds", "macros", *(name.partition(".")[0] for name in _SUCCESSORS)}


def with_new_names(template: str) -> str:
    template = template.replace(EXECUTION_DATE_VARIABLE, LOGICAL_DATE_VARIABLE)
    if "{" not in template:
        return template
    if _REDEFINES.search(template) or binds_a_name(template):
        return template
    return _TAG.sub(lambda tag: _NAME.sub(_successor, tag[0]), template)


def binds_a_name(template: str) -> bool:
    """One of those that the rewrite counts on."""
    return not RELIED_ON.isdisjoint(re.findall(r"\w+", " ".join(_BINDS.findall(template))))


def _successor(found: re.Match[str]) -> str:
    return _SUCCESSORS.get(found[1], found[0])
