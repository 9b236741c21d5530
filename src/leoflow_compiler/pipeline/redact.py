"""The one place where a file's results lose their secrets, before they reach the cache or a report."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from leoflow_artifact.values import payloads
from leoflow_compiler.analysis.ingredients import values_and_files_in
from leoflow_compiler.core.paths import folders_up_from
from leoflow_compiler.loading.redaction.files import data_paths, read_data_files, read_leniently
from leoflow_compiler.loading.redaction.messages import Redactor
from leoflow_compiler.pipeline.results import Exposure, FileResult
from leoflow_compiler.project.config.model import Config
from leoflow_compiler.project.config.pins import pin_files, pins_of

if TYPE_CHECKING:
    from leoflow_compiler.loading.outcome import Evaluation

_VALID_ID = re.compile(r"[\w.-]+")
_QUOTED_NAME = re.compile(r"""(?<=['"])[\w.-]+(?=['"])""")


def redacted(result: FileResult, evaluation: Evaluation, config: Config) -> FileResult:
    exposure = _exposure(evaluation, result.failed, config)
    result = replace(result, exposure=exposure)
    if not (result.diagnostics or exposure.files or pin_files(config)):
        return result
    redactor = redactor_for(result, config)
    diagnostics = tuple(map(redactor.diagnostic, result.diagnostics))
    if not (redactor.pins or redactor.files):
        return replace(result, diagnostics=diagnostics)
    inputs = _with_public_paths(result, evaluation, redactor, config.root)
    cacheable = not any(map(redactor.may_hold_secret, _texts_that_no_artifact_holds(result, config.root)))
    return replace(result, diagnostics=diagnostics, inputs=inputs, cacheable=cacheable)


def _with_public_paths(
    result: FileResult, evaluation: Evaluation, redactor: Redactor, root: str
) -> tuple[tuple[str, str], ...]:
    """The name of a missing file may be made from a secret. The folder that lacks it is then listed."""
    inputs = set(result.inputs)
    for access, path in evaluation.inputs:
        if not os.path.lexists(path) and redactor.may_hold_secret(os.path.relpath(path, root)):
            inputs.discard((access, path))
            nearest = next(filter(os.path.lexists, folders_up_from(path)))
            inputs.add(("list" if os.path.isdir(nearest) else "read", nearest))
    return tuple(sorted(inputs))


def _texts_that_no_artifact_holds(result: FileResult, root: str) -> Iterator[str]:
    if result.failed:
        yield from (json.dumps([dag.dag_id, dag.facts]) for dag in result.dags)
    # The values of a module that wasn't run are just its source.
    exposed = {os.path.relpath(path, root) for path in (*result.modules, *result.exposure.files)}
    for recipes in result.recipes.values():
        yield from (one.text for one in values_and_files_in(recipes) if one.text and one.file in exposed)


def without_written_secrets(evaluation: Evaluation, config: Config) -> Evaluation:
    """For its artifacts. Those of `fix` are only compared, and are never written or shown."""
    if not evaluation.dags or config.is_migrating:
        return evaluation
    from leoflow_compiler.loading.redaction.artifacts import WrittenSecrets, without_secret_pins

    secrets = WrittenSecrets(map(read_leniently, evaluation.modules))
    dags = [replace(one, dag=secrets.removed_from(without_secret_pins(one.dag))) for one in evaluation.dags]
    return replace(evaluation, dags=tuple(dags))


def may_hold_secrets(evaluation: Evaluation) -> bool:
    return bool(evaluation.revealed or _data_seen(evaluation))


def _data_seen(evaluation: Evaluation) -> list[str]:
    return data_paths(set(evaluation.inputs).difference(evaluation.fingerprinted), evaluation.modules)


def redactor_for(result: FileResult, config: Config) -> Redactor:
    pins = {}
    for of_kind in pins_of(config).values():
        pins.update({name: pin.text for name, pin in of_kind.items() if pin.from_file})
    public = [*result.exposure.public, *result.modules, config.root, json.dumps(config.compile)]
    public += [path for _, path in result.inputs if os.path.exists(path)]
    sources = {path: read_leniently(path) for path in (result.file, *result.modules)}
    # A pin that the shape didn't need may still have been reworked, as into a path that was tried.
    quoted = set(_QUOTED_NAME.findall("\n".join(sources.values()).upper())) if pins else set()
    named = [name for name in pins if name.upper().removeprefix("AIRFLOW_VAR_") in quoted]
    words = set(re.findall(r"\w+", "\n".join(sources.values()))) if pins else set()
    for name in config.compile.get("call_files", {}):
        if name.partition("(")[0].rpartition(".")[2] in words:
            named.append(name)
    return Redactor(
        pins=pins,
        revealed=result.exposure.pins or named,
        files=read_data_files(result.exposure.files, config.root),
        sources=sources,
        public_texts=public,
    )


def _exposure(evaluation: Evaluation, failed: bool, config: Config) -> Exposure:
    if not may_hold_secrets(evaluation):
        return Exposure()
    from leoflow_compiler.project.own_catalog import catalog_files

    # The compiler itself reads the project's catalog while a file loads.
    catalogued = catalog_files(config)
    files = [path for path in _data_seen(evaluation) if path not in catalogued]
    public = []
    for template in _templates(evaluation):
        path = os.path.normpath(os.path.join(config.root, template["path"]))
        if path in files:
            files.remove(path)
            public.append(template["text"])
    public += _names_in_included_files(evaluation)
    # Ids and the names under `assumes` are public by design, but one from a pin only once its DAG is valid.
    for built in evaluation.dags:
        if not (failed and (evaluation.revealed or built.dag.assumes.get("files"))):
            ids = [built.dag.dag_id, *built.dag.tasks_by_id, *built.dag.groups_by_id]
            for names in built.dag.assumes.values():
                ids += names
            public += filter(_VALID_ID.fullmatch, ids)
    if not (files or evaluation.revealed):
        return Exposure()
    return Exposure(evaluation.revealed, tuple(files), tuple(public))


def _names_in_included_files(evaluation: Evaluation) -> Iterator[str]:
    """No artifact holds these files, so only the names in their Jinja count as public."""
    from leoflow_compiler.analysis.jinja import read_template

    for built in evaluation.dags:
        yield from built.template_files
        for file in filter(None, built.template_files.values()):
            reading = read_template(file.text)
            yield from (*reading.filters, *reading.tests)
            for lookup in reading.lookups:
                yield ".".join(lookup.path)


def _templates(evaluation: Evaluation) -> Iterator[Mapping[str, str]]:
    for built in evaluation.dags:
        for task in built.dag.tasks:
            for _, value in task.arguments():
                yield from payloads(value, "$file")
