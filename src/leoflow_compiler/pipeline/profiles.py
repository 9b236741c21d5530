"""Which profiles a command covers, and their compilations as one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from leoflow_compiler.core.diagnostics import Diagnostic, UsageError
from leoflow_compiler.pipeline.results import Compilation, FileResult
from leoflow_compiler.project.config.model import CONFIG_NAME, Config
from leoflow_compiler.project.discover.files import Discovery


def profiles_to_cover(found: Discovery, chosen: str | None) -> list[str | None]:
    """In the order of leoflow.yaml. None comes first, and stands for the projects that have no profiles."""
    configs = [*found.files.values(), *found.given]
    names = list(dict.fromkeys(name for config in configs for name in config.profiles))
    if chosen is not None and configs:
        refuse_unknown_profile(chosen, names)
        names = [chosen]
    if not names or any(not config.profiles for config in configs):
        return [None, *names]
    return [*names]


def refuse_unknown_profile(chosen: str, names: Sequence[str]) -> None:
    if chosen in names:
        return
    from leoflow_shim.core.suggest import did_you_mean

    known = f"the profiles are {', '.join(names)}" if names else f"{CONFIG_NAME} has no `profiles:`"
    raise UsageError(f"there is no profile `{chosen}`; {did_you_mean(chosen, names, known)}")


def merged(compilations: Sequence[Compilation]) -> Compilation:
    """Each file once, with all that any profile made of it. Its settings are those of its first profile."""
    if len(compilations) == 1:
        return compilations[0]
    results: dict[str, FileResult] = {}
    configs: dict[str, Config] = {}
    found_in: dict[Diagnostic, list[str]] = defaultdict(list)
    profiles: list[str] = []
    unreadable: set[str] = set()
    for compilation in compilations:
        for result in compilation.files:
            earlier = results.get(result.file)
            results[result.file] = _joined(earlier, result) if earlier else result
        for found in compilation.diagnostics:
            found_in[found] += compilation.profiles
        configs = {**compilation.configs, **configs}
        profiles += compilation.profiles
        unreadable.update(compilation.unreadable_folders)
    files = tuple(results[file] for file in sorted(results))
    return Compilation(files, configs, tuple(sorted(unreadable)), profiles=tuple(profiles), found_in=found_in)


def _joined(first: FileResult, second: FileResult) -> FileResult:
    ids = {dag.dag_id for dag in first.dags}
    artifacts = tuple(dict.fromkeys((*first.artifacts, *second.artifacts)))
    return replace(
        first,
        diagnostics=tuple(dict.fromkeys((*first.diagnostics, *second.diagnostics))),
        dags=(*first.dags, *(dag for dag in second.dags if dag.dag_id not in ids)),
        artifacts=() if first.failed or second.failed else artifacts,
        modules=tuple(dict.fromkeys((*first.modules, *second.modules))),
        inputs=tuple(dict.fromkeys((*first.inputs, *second.inputs))),
    )


def as_one_profile(compilations: Sequence[Compilation], dag_id: str | None) -> Compilation:
    """For work on one artifact. No profile need be named where all give the same: this DAG, or else each."""
    unnamed = []
    named = {}
    versions = {}
    for compilation in compilations:
        if name := compilation.profile:
            named[name] = compilation
            versions[name] = [one.text for one in compilation.artifacts if dag_id in (None, one.dag_id)]
        else:
            unnamed.append(compilation)
    refuse_differences(versions, dag_id)
    return merged([*unnamed, *list(named.values())[:1]])


def refuse_differences(versions: Mapping[str, object], dag_id: str | None) -> None:
    """`versions` holds what each profile gave."""
    held = list(versions.values())
    if any(version != held[0] for version in held):
        what = f"`{dag_id}`" if dag_id else "the result"
        raise UsageError(
            f"{what} differs between the profiles; pick one with --profile: {', '.join(versions)}"
        )
