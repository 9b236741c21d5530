"""What the text and Markdown views both say: the changes under their DAGs, then what wasn't compared."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from leoflow_artifact.values import Json
from leoflow_compiler.core.plurals import counted
from leoflow_compiler.tools.diff.changes import Change, Diff
from leoflow_compiler.tools.diff.lines import line_diff, shared_ends
from leoflow_compiler.tools.diff.wording import lines_of, listed
from leoflow_compiler.tools.report.terminal import harmless

# The same edit to more different texts than this is shown on the first alone.
_MOST_LISTED_SEPARATELY = 3


class Section(NamedTuple):
    dag_ids: tuple[str, ...]
    lines: list[str]
    # Empty if it holds in all of them.
    profiles: tuple[str, ...] = ()

    @property
    def title(self) -> str:
        noun = "DAG" if len(self.dag_ids) == 1 else f"{len(self.dag_ids)} DAGs:"
        where = f" (in {', '.join(self.profiles)})" if self.profiles else ""
        return harmless(f"{noun} {listed(self.dag_ids)}{where}")


def sections(diff: Diff) -> list[Section]:
    """What several DAGs share comes first."""
    lines: dict[tuple[tuple[str, ...], tuple[str, ...]], list[str]] = defaultdict(list)
    for change, remark in _folded(diff.changes):
        lines[tuple(sorted(change.dags)), change.profiles] += lines_of(change, remark)
    in_order = sorted(lines, key=lambda key: (-len(key[0]), key))
    return [Section(ids, lines[ids, profiles], profiles) for ids, profiles in in_order]


def verdict(diff: Diff) -> str:
    partly = " in what could be compared" * bool(diff.problems or diff.not_compared)
    if diff.untraced and not diff.changes:
        return f"No change was traced to a DAG{partly}, but {counted(len(diff.untraced), 'file')} changed."
    return f"{counted(len(diff.pairs), 'DAG')} changed{partly}." if diff.changes else f"No changes{partly}."


def what_follows(diff: Diff) -> list[str]:
    return [harmless(f"{one.dag}: {one.text}") for one in diff.consequences]


def caveats(diff: Diff) -> list[str]:
    lines = list(diff.notes)
    if diff.untraced:
        lines.append("Changed in a way that wasn't traced, or in a branch that no profile takes:")
    for file, numbers, dags in diff.untraced:
        place = f"line{'s' * (len(numbers) > 1)} {listed(list(map(str, numbers)))}"
        lines.append(f"  {file}, {place}" + f" (used by {listed(dags)})" * bool(dags))
    for side in ("new", "old"):
        # A helper's error comes from each file that loads it.
        if problems := dict.fromkeys(one for one in diff.problems if one.side == side):
            lines.append(f"The {side} side has errors:")
            lines += [f"  {p.file}:{p.line}:{p.column}: error[{p.rule}]: {p.message}" for p in problems]
    if diff.not_compared:
        lines.append(f"Not compared, because one side failed: {listed(diff.not_compared)}")
    if not diff.code_compared:
        lines.append("Code wasn't compared line by line: an artifact holds at most its fingerprints.")
    return [harmless(line) for line in lines]


def _folded(changes: Sequence[Change]) -> Iterator[tuple[Change, str]]:
    """Tasks made in a loop have texts of their own, yet one edit changes them all."""
    counts = Counter(change.field for change in changes)
    keys: list[Hashable] = []
    for number, change in enumerate(changes):
        may_fold = counts[change.field] > _MOST_LISTED_SEPARATELY
        keys.append((may_fold and _edit(change)) or number)
    alike: dict[Hashable, list[Change]] = defaultdict(list)
    for key, change in zip(keys, changes, strict=True):
        alike[key].append(change)
    for key, change in zip(keys, changes, strict=True):
        if len(alike[key]) <= _MOST_LISTED_SEPARATELY:
            yield change, ""
        elif change is alike[key][0]:
            dags: dict[str, list[Json]] = defaultdict(list)
            for dag_id, ids in (pair for one in alike[key] for pair in one.dags.items()):
                dags[dag_id] += ids
            yield replace(change, dags=dags), "(the same edit in each; shown for the first)"


def _edit(change: Change) -> Hashable | None:
    if change.kind != "task-changed":
        return None
    texts = change.texts()
    if texts is None and not (isinstance(change.old, str) and isinstance(change.new, str)):
        return None
    old, new = (re.findall(r"\w+|\W", text) for text in texts or (change.old, change.new))
    head, tail = shared_ends(old, new)
    edit = tuple("".join(words[head : len(words) - tail]) for words in (old, new))
    if "\n" in edit[0] and "\n" in edit[1]:
        edit = tuple(line for line in line_diff(*edit) if line[0] in "+-")
    return change.field, change.profiles, edit
