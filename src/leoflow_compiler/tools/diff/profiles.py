"""Compares two sides under each profile, and says once what is the same in all."""

from __future__ import annotations

import glob
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, replace
from typing import Any, NamedTuple

from leoflow_artifact import archives
from leoflow_compiler.core.paths import ARTIFACT_NAME
from leoflow_compiler.pipeline.profiles import refuse_differences, refuse_unknown_profile
from leoflow_compiler.pipeline.workspace import Workspace
from leoflow_compiler.project.config.model import Options
from leoflow_compiler.project.discover.files import Discovery, discover, is_source
from leoflow_compiler.tools.diff.changes import Change, Diff, exact, grouped
from leoflow_compiler.tools.diff.sides import Progress, Side, load_side


class Compared(NamedTuple):
    old: Side
    new: Side
    diff: Diff


# Is given the paths and the options for one profile.
Compare = Callable[[Sequence[str], Options], Compared]


def compare_profiles(paths: Sequence[str], options: Options, compare: Compare) -> tuple[Diff, list[Compared]]:
    """The diff of all profiles, and each comparison that went into it."""
    names = profiles_at(paths, options)
    if not names:
        only = compare(paths, options)
        # At a revision, the project may still have had some.
        names = only.old.profiles
        if not names:
            return only.diff, [only]
    compared = {}
    for name in names:
        own_paths = [in_profile(path, name, options) for path in paths]
        compared[name] = compare(own_paths, replace(options, profile=name))
    diff = _merged({name: one.diff for name, one in compared.items()})
    notes = _notes(compared, covers_all=options.profile is None)
    return replace(diff, notes=[*diff.notes, *notes]), list(compared.values())


def profiles_at(paths: Sequence[str], options: Options) -> list[str]:
    """Those of the paths' sources and of their folders of artifacts, or the one that the options name."""
    names: list[str] = []
    for path in filter(archives.exists, reversed(paths)):
        found = _discovered(path, options)
        if os.path.isdir(path) and not found.files:
            names += _stored_profiles(path, found)
        for config in found.files.values():
            names += config.profiles
    names = list(dict.fromkeys(names))
    if options.profile is None:
        return names
    if not names:
        # The paths may be artifacts, or be gone from the work tree.
        names = list(Workspace().projects(options).config_of(".", ".").profiles)
    refuse_unknown_profile(options.profile, names)
    return [options.profile]


def in_profile(path: str, name: str, options: Options) -> str:
    """The profile's own folder, if the path is an output folder."""
    inside = os.path.join(path, name)
    if _ids_in(inside) and not _discovered(path, options).files:
        return inside
    return path


def load_one_profile(path: str, dag_id: str | None, options: Options, on_progress: Progress) -> Side:
    """No profile need be named where all give the same: this DAG, or else each."""
    names = profiles_at([path], options)
    if not names:
        return load_side(path, options, on_progress)
    sides = {}
    versions = {}
    for name in names:
        sides[name] = load_side(in_profile(path, name, options), replace(options, profile=name), on_progress)
        versions[name] = [dag for dag in sides[name].dags.values() if dag_id in (None, dag.dag_id)]
    refuse_differences(versions, dag_id)
    return sides[names[0]]


def _discovered(path: str, options: Options) -> Discovery:
    if os.path.isdir(path) or is_source(path):
        return discover([path], Workspace().projects(options))
    return Discovery()


def _stored_profiles(folder: str, found: Discovery) -> list[str]:
    """Away from its project, an output folder shows that it has profiles by holding a DAG twice."""
    held = {name: ids for name in sorted(os.listdir(folder)) if (ids := _ids_in(os.path.join(folder, name)))}
    counts = Counter(dag_id for ids in held.values() for dag_id in ids)
    if any(count > 1 for count in counts.values()):
        return list(held)
    return [name for config in found.given for name in config.profiles if name in held]


def _ids_in(folder: str) -> list[str]:
    return [os.path.dirname(name) for name in glob.glob(f"*/{ARTIFACT_NAME}", root_dir=folder)]


def _notes(compared: Mapping[str, Compared], covers_all: bool) -> list[str]:
    notes = []
    for name, (old, new, _) in compared.items():
        for label, side in (("old", old), ("new", new)):
            if side.origins and name not in side.profiles:
                notes.append(f"The {label} side has no profile `{name}`, so `compile:` alone stood for it.")
        for former in old.profiles:
            if covers_all and former not in compared:
                notes.append(f"The profile `{former}` was removed, and wasn't compared.")
    return list(dict.fromkeys(notes))


def _merged(diffs: Mapping[str, Diff]) -> Diff:
    first = next(iter(diffs.values()))
    lists: dict[str, Any] = {}
    for spec in fields(Diff):
        if spec.name != "changes" and isinstance(getattr(first, spec.name), list | tuple):
            lists[spec.name] = _each_once(diffs, spec.name)

    # A DAG is drawn as it is in the profile where it changed most.
    drawn_in: dict[str, str] = {}
    most: dict[str, int] = {}
    for name, diff in diffs.items():
        counts = Counter(dag_id for change in diff.changes for dag_id in change.dags)
        for dag_id in diff.pairs:
            if counts[dag_id] > most.get(dag_id, -1):
                drawn_in[dag_id], most[dag_id] = name, counts[dag_id]
    return replace(
        replace(first, **lists),
        changes=_changes(diffs),
        pairs={dag_id: diffs[name].pairs[dag_id] for dag_id, name in sorted(drawn_in.items())},
        profiles=tuple(diffs),
        drawn_in=drawn_in,
    )


def _changes(diffs: Mapping[str, Diff]) -> list[Change]:
    """Each DAG's share of a change is judged by itself, since it may hit other DAGs in each profile."""
    shares: dict[str, Change] = {}
    found_in: dict[str, dict[str, None]] = defaultdict(dict)
    for name, diff in diffs.items():
        for change in diff.changes:
            for dag_id, ids in change.dags.items():
                share = replace(change, dags={dag_id: ids})
                key = exact(share)
                shares[key] = share
                found_in[key][name] = None
    for key, names in found_in.items():
        if len(names) < len(diffs):
            shares[key] = replace(shares[key], profiles=tuple(names))
    return grouped(shares.values())


def _each_once(diffs: Mapping[str, Diff], field: str) -> list[Any]:
    items: dict[str, Any] = {}
    found_in: dict[str, dict[str, None]] = defaultdict(dict)
    for name, diff in diffs.items():
        for item in getattr(diff, field):
            items[repr(item)] = item
            found_in[repr(item)][name] = None
    for key, names in found_in.items():
        if field == "notes" and len(names) < len(diffs):
            items[key] += f" (in {', '.join(names)})"
        elif field == "consequences" and len(names) < len(diffs):
            items[key] = items[key]._replace(text=f"{items[key].text} (in {', '.join(names)})")
    return list(items.values())
