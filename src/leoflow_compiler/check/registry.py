"""The rules that apply to a project."""

from __future__ import annotations

import importlib
import os
from collections.abc import Callable, Iterator, Mapping
from functools import cache, cached_property, partial

from leoflow_compiler.check import project_rules, rules
from leoflow_compiler.check.rule import Rule
from leoflow_compiler.check.team.files import rule_files, rule_folders, rules_in
from leoflow_compiler.core.diagnostics import Diagnostic
from leoflow_compiler.core.paths import is_within
from leoflow_compiler.project.config.model import Config, mistake

RuleLoader = Callable[[], Rule]


class RuleSet:
    """Rules by id. Each is loaded when it is first asked for, since a cached compile needs only a few."""

    def __init__(self, per_file: Mapping[str, RuleLoader], across_dags: Mapping[str, RuleLoader]) -> None:
        self._loaders = {**per_file, **across_dags}
        self._ids_across_dags = sorted(across_dags)
        self.ids = sorted(self._loaders)

    def named(self, rule_id: str) -> Rule:
        return self._loaders[rule_id]()

    @cached_property
    def all(self) -> tuple[Rule, ...]:
        return tuple(map(self.named, self.ids))

    @cached_property
    def across_dags(self) -> tuple[Rule, ...]:
        return tuple(map(self.named, self._ids_across_dags))


def rules_of(config: Config) -> RuleSet:
    """Whatever judges a project's files takes its rules from here."""
    if not config.rules:
        return built_in_rules()
    return _with_team_rules(tuple(rule_files(config)))


@cache
def _with_team_rules(ids: tuple[str, ...]) -> RuleSet:
    """A project's rule is its code, which `check/team` runs in a child. Here it is only an id to ignore."""
    stand_ins = {rule_id: partial(Rule, rule_id, "error", "", ignorable=True) for rule_id in ids}
    return RuleSet({**stand_ins, **_loaders(rules.__name__)}, _loaders(project_rules.__name__))


def mistakes_in_rules(config: Config) -> Iterator[Diagnostic]:
    """Of `rules:`: a folder that would hide the DAG files, and a file whose id is taken."""
    taken = set(built_in_rules().ids)
    for index, folder in enumerate(rule_folders(config)):
        if is_within(config.root, os.path.realpath(folder)):
            help = "give the rules a folder of their own, such as `policy`"
            yield mistake(config.span_of("rules", index), "this folder holds the whole project", help)
            continue
        for rule_id, file in rules_in(folder):
            if rule_id in taken:
                help = f"rename {os.path.relpath(file, config.root)}, and the id in it"
                yield mistake(config.span_of("rules", index), f"there is already a rule `{rule_id}`", help)
            taken.add(rule_id)


@cache
def built_in_rules() -> RuleSet:
    return RuleSet(_loaders(rules.__name__), _loaders(project_rules.__name__))


def _loaders(package: str) -> dict[str, RuleLoader]:
    """A rule's file is named after its id."""
    loaders: dict[str, RuleLoader] = {}
    for file in os.listdir(importlib.import_module(package).__path__[0]):
        name, suffix = os.path.splitext(file)
        if suffix == ".py" and name[0].isalpha():
            loaders[name.replace("_", "-")] = partial(_rule_in, f"{package}.{name}")
    return loaders


def _rule_in(module: str) -> Rule:
    rule: Rule = importlib.import_module(module).RULE
    return rule
