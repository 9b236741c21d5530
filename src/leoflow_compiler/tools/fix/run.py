"""Works out the rewrites for some paths. It prints nothing and writes nothing."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from leoflow_artifact import archives
from leoflow_compiler.check.ignore import is_reported
from leoflow_compiler.core.diagnostics import Diagnostic, Span
from leoflow_compiler.pipeline.profiles import profiles_to_cover
from leoflow_compiler.pipeline.results import FileResult, in_order
from leoflow_compiler.pipeline.workspace import Workspace
from leoflow_compiler.project.config.bounds import Bounds
from leoflow_compiler.project.config.model import Config, Options
from leoflow_compiler.project.discover.files import discover
from leoflow_compiler.project.discover.projects import Projects
from leoflow_compiler.tools.fix import leftovers, template_files
from leoflow_compiler.tools.fix.catalogs import Catalogs
from leoflow_compiler.tools.fix.layout import render
from leoflow_compiler.tools.fix.old_classes import uses_of_old_classes
from leoflow_compiler.tools.fix.plan import Plan
from leoflow_compiler.tools.fix.planner import Planner, files_under, read_trees
from leoflow_compiler.tools.fix.tree import Tree
from leoflow_compiler.tools.fix.trial import Trials
from leoflow_compiler.tools.fix.unexamined import Unexamined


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
    # Those that the options allow. The rewrites were tested with the first.
    profiles: list[str]


def fix_paths(
    paths: Sequence[str],
    options: Options,
    keep_defaults: bool | None = None,
    unsaved: Mapping[str, bytes] | None = None,
) -> Outcome:
    """With `keep_defaults` unset, a project keeps Airflow 2's defaults if it says `airflow_version: 2`."""
    unsaved = unsaved or {}
    with Workspace() as workspace, ThreadPoolExecutor(1) as background:
        for path, content in unsaved.items():
            workspace.set_unsaved(path, content)
        projects = workspace.projects(options)
        discovery = discover(paths, projects)
        profiles = [name for name in profiles_to_cover(discovery, options.profile) if name]
        if profiles and not options.profile:
            projects = workspace.projects(replace(options, profile=profiles[0]))
            discovery = discover(paths, projects)
        named = discovery.files
        configs = _with_neighbours(named, paths, projects)
        on_2 = {file for file, config in configs.items() if config.airflow_version == 2}
        if keep_defaults:
            configs = {file: replace(config, airflow_version=2) for file, config in configs.items()}
        bounds = list({config.root: Bounds(config) for config in configs.values()}.values())
        files = _in_bounds(files_under({config.root for config in configs.values()}), bounds)
        # A file that no compile loads may still be imported on another path. They are read meanwhile.
        reading = background.submit(read_trees, [path for path in files if path.endswith(".py")])
        trials = Trials(workspace, configs)
        sound = {file: trials.loaded_by(file) for file, result in trials.before.items() if not result.failed}
        # A named helper may not load by itself, but is proved by the files that load it.
        wanted = {path for file in named for path in sound.get(file, [os.path.realpath(file)])}
        targets = wanted & {path for loaded in sound.values() for path in loaded}
        # An archive is built from sources that lie elsewhere.
        targets = {path for path in targets if not archives.holder_of(path)}
        targets = _in_bounds(targets, bounds)
        users = [file for file, loaded in sound.items() if file in named or loaded & targets]
        keeping = set()
        for file in users:
            if keep_defaults is not False and configs[file].airflow_version == 2:
                keeping |= sound[file]
        loads = {os.path.realpath(file): trials.loaded_by(file) for file in configs}
        trees = reading.result()
        trees |= read_trees(set().union(*loads.values()) - trees.keys())
        for path in trees.keys() & unsaved.keys():
            trees[path] = Tree(path, unsaved[path])
        catalogs = Catalogs(configs, trials.loaded_by)
        before = Planner(trees, loads, catalogs, keeping)
        before.take_findings(trials.survey(users, partial(before.plans, targets)))
        plans = before.plans(targets)
        texts = {path: render(plans[path].source, kept) for path, kept in trials.harmless(plans).items()}
        after = trials.compile(users, texts, airflow_version=3)
    touched = {file for file in users if not sound[file].isdisjoint(texts)}
    old_style = named.keys() & {*touched, *on_2, *(file for file in users if _old_spellings(after[file]))}
    warnings = []
    for file, result in after.items():
        warnings += _old_spellings(result) + _errors_in_airflow_3(result)
        if file in old_style:
            warnings += [found for found in result.diagnostics if found.rule == "changed-default"]
    related = before.families.imported_by(targets)
    named_templates = template_files.named_in([trees[path] for path in related], files)
    rendered = template_files.rendered(warnings, files)
    templates = template_files.rewritten(rendered, named_templates.values(), trees.values())
    warnings = [found for found in warnings if not template_files.is_settled(found, templates)]
    # What is left is found in the new text, where the user will look for it.
    stale = [path for path in texts if plans[path].left or _old_classes(before, before, path)]
    reread = {tree.path for path in stale for tree in before.families.of(path).trees} & texts.keys()
    new_trees = trees | {path: Tree(path, texts[path]) for path in reread}
    rewritten = before
    if stale:
        rewritten = Planner(new_trees, loads, catalogs, keeping)
        rewritten.take_findings(after.values())
    left = list(_left_in_targets(plans | rewritten.plans(stale, to_edit=False), warnings))
    for path in plans:
        left += _old_classes(before, rewritten, path)
    left += _left_in_unloaded(before, targets, set().union(*loads.values()))
    for file in named:
        if os.path.realpath(file) not in targets:
            left += [found for found in trials.before[file].diagnostics if found.severity == "error"]
    left += map(_unreadable, targets - plans.keys())
    unexamined = Unexamined(after.values(), left)
    for path in sorted(targets | (related - set().union(*loads.values()))):
        left += unexamined.in_module(before.families.of(path), texts.get(path, trees[path].data))
    for path, text in named_templates.items():
        left += unexamined.in_template_file(path, text)
    rewrites = {path: Rewrite(path, trees[path].data, text) for path, text in texts.items()}
    for path, text in templates.items():
        rewrites[path] = Rewrite(path, rendered[path].encode(), text.encode())
    left = [found for found in in_order(left) if not _is_ignored(found, projects, rewrites)]
    return Outcome(sorted(rewrites.values()), left, not on_2.isdisjoint(touched), profiles)


def _in_bounds(paths: set[str], bounds: Sequence[Bounds]) -> set[str]:
    return {path for path in paths if any(one.holds(path) for one in bounds)}


def _old_classes(before: Planner, after: Planner, path: str) -> list[Diagnostic]:
    return list(uses_of_old_classes(after.families.of(path), before.moves_around(path)))


def _errors_in_airflow_3(result: FileResult) -> list[Diagnostic]:
    """Those of a file that compiles as Airflow 2. They didn't keep it from being rewritten."""
    errors = []
    for found in result.diagnostics:
        if found.severity == "error":
            opening = "" if "Airflow 3" in found.message else "in Airflow 3, "
            errors.append(replace(found, severity="warning", message=opening + found.message))
    return errors


def _is_ignored(found: Diagnostic, projects: Projects, rewrites: Mapping[str, Rewrite]) -> bool:
    if found.rule not in ("breaks-when-run", "changed-default", "not-rewritten"):
        return False
    rewrite = rewrites.get(os.path.realpath(found.file))
    if rewrite and b"leoflow:" in rewrite.old:
        # Comments are read from the file, which still has the old text.
        found = leftovers.in_old_text(found, rewrite.old, rewrite.new)
    folder = os.path.dirname(found.file)
    return not is_reported(found, projects.config_of(folder, folder))


def _with_neighbours(
    named: Mapping[str, Config], paths: Sequence[str], projects: Projects
) -> dict[str, Config]:
    """Any DAG file of the project may load one of these, and its artifact must stay the same too."""
    roots = {config.root for config in named.values()}
    unwalked = roots.difference(map(os.path.abspath, paths))
    found = discover(sorted(unwalked), projects).files
    return {file: config for file, config in found.items() if config.root in roots} | dict(named)


def _old_spellings(result: FileResult) -> list[Diagnostic]:
    return list(filter(leftovers.is_old_spelling, result.diagnostics))


def _left_in_targets(plans: Mapping[str, Plan], findings: Iterable[Diagnostic]) -> Iterator[Diagnostic]:
    warnings = defaultdict(list)
    for found in dict.fromkeys(findings):
        warnings[os.path.realpath(found.file)].append(found)
    for path in warnings.keys() - plans.keys():
        yield from (found for found in warnings[path] if not found.fixable)
    for path, plan in plans.items():
        for found in warnings[path]:
            yield leftovers.explained(found, plan)
        yield from leftovers.unwarned(path, plan, warnings[path])


def _left_in_unloaded(planner: Planner, targets: set[str], loaded: set[str]) -> Iterator[Diagnostic]:
    """Modules that only a task's body imports, or a branch that wasn't taken."""
    unloaded = planner.families.imported_by(targets) - loaded
    for path, plan in planner.plans(unloaded, to_edit=False).items():
        if plan.changes:
            message = "this module has Airflow 2 spellings, and no DAG file loads it as it compiles"
            yield Diagnostic("not-rewritten", "warning", message, "rewrite it by hand", Span(path))
        yield from leftovers.unwarned(path, plan, [])
        yield from _old_classes(planner, planner, path)


def _unreadable(path: str) -> Diagnostic:
    help = "check its encoding and its f-strings, or rewrite it by hand"
    return Diagnostic(
        "not-rewritten", "warning", "this file's text can't be edited with certainty", help, Span(path)
    )
