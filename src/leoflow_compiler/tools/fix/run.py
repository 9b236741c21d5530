"""Works out the rewrites for some paths. It prints nothing and writes nothing."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from leoflow_artifact import archives
from leoflow_compiler.check.ignore import is_reported
from leoflow_compiler.core.diagnostics import Diagnostic, Span
from leoflow_compiler.pipeline.results import FileResult, in_order
from leoflow_compiler.pipeline.workspace import Workspace
from leoflow_compiler.project.config.model import Config, Options
from leoflow_compiler.project.discover.files import discover
from leoflow_compiler.project.discover.projects import Projects
from leoflow_compiler.tools.fix import leftovers
from leoflow_compiler.tools.fix.breaks import breaks
from leoflow_compiler.tools.fix.catalogs import Catalogs
from leoflow_compiler.tools.fix.layout import render
from leoflow_compiler.tools.fix.plan import Plan
from leoflow_compiler.tools.fix.planner import Planner, read_sources
from leoflow_compiler.tools.fix.trial import Trials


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
    with Workspace() as workspace:
        projects = workspace.projects(options)
        named = discover(paths, projects).files
        configs = _with_neighbours(named, projects)
        trials = Trials(workspace, configs)
        sound = {file: trials.loaded_by(file) for file, result in trials.before.items() if not result.failed}
        # A named helper may not load by itself, but is proved by the files that load it.
        wanted = {path for file in named for path in sound.get(file, [os.path.realpath(file)])}
        targets = wanted & {path for loaded in sound.values() for path in loaded}
        # An archive is built from sources that lie elsewhere.
        targets = {path for path in targets if not archives.holder_of(path)}
        users = [file for file, loaded in sound.items() if file in named or loaded & targets]
        on_2 = [file for file in users if configs[file].airflow_version == 2]
        survey = {file: trials.before[file] for file in users} | trials.compile(on_2, {}, airflow_version=3)
        loads = {os.path.realpath(file): trials.loaded_by(file) for file in configs}
        originals = read_sources({config.root for config in configs.values()}, loads)
        catalogs = Catalogs(configs, trials.loaded_by)
        before = Planner(originals, loads, survey.values(), catalogs)
        plans = before.plans(targets)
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
    # What is left is found in the new text, where the user will look for it.
    rewritten = Planner(originals | texts, loads, after.values(), catalogs)
    # Planning is slow, and a plan that leaves nothing has no places to renew.
    remaining = plans | rewritten.plans(path for path in texts if plans[path].left)
    left += _left_in_targets(remaining, after.values())
    for path in plans:
        left += breaks(rewritten.families.of(path), before.moves_around(path))
    left += _left_in_unloaded(before, targets, set().union(*loads.values()))
    for file in named:
        if os.path.realpath(file) not in targets:
            left += [found for found in trials.before[file].diagnostics if found.severity == "error"]
    left += map(_unreadable, targets - plans.keys())
    rewrites = [Rewrite(path, originals[path], texts[path]) for path in sorted(texts)]
    left = [found for found in left if not _is_ignored(found, projects, originals, texts)]
    return Outcome(rewrites, in_order(left), not set(on_2).isdisjoint(touched))


def _is_ignored(
    found: Diagnostic, projects: Projects, old: Mapping[str, bytes], new: Mapping[str, bytes]
) -> bool:
    if found.rule not in ("breaks-when-run", "changed-default", "not-rewritten"):
        return False
    path = os.path.realpath(found.file)
    if path in new:
        # Comments are read from the file, which still has the old text.
        found = leftovers.in_old_text(found, old[path], new[path])
    folder = os.path.dirname(found.file)
    return not is_reported(found, projects.config_of(folder, folder))


def _with_neighbours(named: Mapping[str, Config], projects: Projects) -> dict[str, Config]:
    """Any DAG file of the project may load one of these, and its artifact must stay the same too."""
    roots = {config.root for config in named.values()}
    found = discover(sorted(roots), projects).files
    return {file: config for file, config in found.items() if config.root in roots} | dict(named)


def _old_spellings(result: FileResult) -> list[Diagnostic]:
    return list(filter(leftovers.is_old_spelling, result.diagnostics))


def _left_in_targets(plans: Mapping[str, Plan], results: Iterable[FileResult]) -> Iterator[Diagnostic]:
    warnings = defaultdict(list)
    for result in results:
        for found in _old_spellings(result):
            warnings[os.path.realpath(found.file)].append(found)
    for path, plan in plans.items():
        for found in warnings[path]:
            yield leftovers.explained(found, plan)
        yield from leftovers.unwarned(path, plan, warnings[path])


def _left_in_unloaded(planner: Planner, targets: set[str], loaded: set[str]) -> Iterator[Diagnostic]:
    """Modules that only a task's body imports, or a branch that wasn't taken."""
    unloaded = planner.families.imported_by(targets) - loaded
    for path, plan in planner.plans(unloaded).items():
        if plan.changes:
            message = "this module has Airflow 2 spellings, and no DAG file loads it as it compiles"
            yield Diagnostic("not-rewritten", "warning", message, "rewrite it by hand", Span(path))
        yield from leftovers.unwarned(path, plan, [])
        yield from breaks(planner.families.of(path), planner.moves_around(path))


def _unreadable(path: str) -> Diagnostic:
    help = "look for form feeds, stray backslashes or very deep nesting, or rewrite it by hand"
    return Diagnostic(
        "not-rewritten", "warning", "libcst can't reproduce this file exactly", help, Span(path)
    )
