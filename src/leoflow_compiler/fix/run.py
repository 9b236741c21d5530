"""Works out the rewrites for some paths. It prints nothing and writes nothing."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from leoflow_compiler.catalog import Catalog
from leoflow_compiler.config.model import Config, Options
from leoflow_compiler.diagnostics import Diagnostic, Span
from leoflow_compiler.discover.files import discover
from leoflow_compiler.discover.projects import Projects
from leoflow_compiler.fix import exports, leftovers
from leoflow_compiler.fix.layout import render
from leoflow_compiler.fix.plan import Plan
from leoflow_compiler.fix.source import Source, Unreadable
from leoflow_compiler.fix.successors import Successors
from leoflow_compiler.fix.trial import Trials
from leoflow_compiler.pipeline.pool import Pool
from leoflow_compiler.pipeline.results import FileResult, in_order


class Rewrite(NamedTuple):
    # With symbolic links resolved.
    path: str
    old: bytes
    new: bytes


class Outcome(NamedTuple):
    rewrites: list[Rewrite]
    # Located in the new text. An error means that its file was left alone.
    left: list[Diagnostic]
    # Some rewritten file belongs to a project that says `airflow_version: 2`.
    leaves_airflow_2: bool


def fix_paths(paths: Sequence[str], options: Options) -> Outcome:
    projects = Projects(options)
    named = discover(paths, projects).files
    configs = _with_neighbours(named, projects)
    with Pool() as pool:
        trials = Trials(pool, configs)
        sound = {file: trials.loaded_by(file) for file, result in trials.before.items() if not result.failed}
        # A named helper may not load by itself, but is proved by the files that load it.
        wanted = {path for file in named for path in sound.get(file, [os.path.realpath(file)])}
        targets = wanted & {path for loaded in sound.values() for path in loaded}
        users = [file for file, loaded in sound.items() if file in named or loaded & targets]
        on_2 = [file for file in users if configs[file].airflow_version == 2]
        survey = {file: trials.before[file] for file in users} | trials.compile(on_2, {}, airflow_version=3)
        originals = _read({path for file in configs for path in trials.loaded_by(file)})
        plans = dict(_plans(targets, originals, survey))
        texts = {path: render(plans[path].source, kept) for path, kept in trials.harmless(plans).items()}
        touched = [file for file in users if sound[file] & texts.keys()]
        after = survey | trials.compile(touched, texts, airflow_version=3)
        old_style = [
            file
            for file in users
            if file in named and (file in {*touched, *on_2} or _old_spellings(survey[file]))
        ]
        as_2 = trials.compile(old_style, texts, airflow_version=2)
    left = [found for file in old_style for found in leftovers.changed_defaults(as_2[file], after[file])]
    for found in (found for result in after.values() for found in _old_spellings(result)):
        if (path := os.path.realpath(found.file)) in plans:
            left.append(leftovers.explained(found, plans[path].reasons))
    for file in named:
        if os.path.realpath(file) not in targets:
            left += [found for found in trials.before[file].diagnostics if found.severity == "error"]
    left += map(_unreadable, targets - plans.keys())
    rewrites = [Rewrite(path, originals[path], texts[path]) for path in sorted(texts)]
    return Outcome(rewrites, in_order(left), not set(on_2).isdisjoint(touched))


def _with_neighbours(named: Mapping[str, Config], projects: Projects) -> dict[str, Config]:
    """Any DAG file of the project may load one of these, and its artifact must stay the same too."""
    roots = {config.root for config in named.values()}
    found = discover(sorted(roots), projects).files
    return {file: config for file, config in found.items() if config.root in roots} | dict(named)


def _read(paths: set[str]) -> dict[str, bytes]:
    return {path: Path(path).read_bytes() for path in paths if os.access(path, os.R_OK)}


def _old_spellings(result: FileResult) -> list[Diagnostic]:
    return list(filter(leftovers.is_old_spelling, result.diagnostics))


def _plans(
    targets: set[str], originals: Mapping[str, bytes], survey: Mapping[str, FileResult]
) -> Iterator[tuple[str, Plan]]:
    successors = Successors(Catalog())
    taken = exports.taken_names(originals.values())
    warned = defaultdict(set)
    for found in (found for result in survey.values() for found in _old_spellings(result)):
        if "has no argument" in found.message:
            warned[os.path.realpath(found.file)].add((found.line, found.column))
    for path in sorted(targets):
        try:
            source = Source(originals[path])
        except Unreadable:
            continue
        # `from . import name` doesn't say which package it takes from.
        exported = taken[exports.module_name(path)] | (taken[""] if path.endswith("__init__.py") else set())
        yield path, Plan(source, successors, exported, warned[path])


def _unreadable(path: str) -> Diagnostic:
    help = "look for form feeds, stray backslashes or very deep nesting, or rewrite it by hand"
    return Diagnostic(
        "not-rewritten", "warning", "libcst can't reproduce this file exactly", help, Span(path)
    )
