"""The one place where a file's findings lose their secrets, before they reach the cache or a report."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from leoflow_artifact.values import payloads
from leoflow_compiler.config.model import Config
from leoflow_compiler.config.pins import pins_of
from leoflow_compiler.pipeline.results import Exposure, FileResult
from leoflow_compiler.redaction.files import data_paths, read_data_files, read_leniently
from leoflow_compiler.redaction.messages import Redactor

if TYPE_CHECKING:
    from leoflow_compiler.evaluate.outcome import Evaluation

_VALID_ID = re.compile(r"[\w.-]+")


def redacted(result: FileResult, evaluation: Evaluation, config: Config) -> FileResult:
    exposure = _exposure(evaluation, result.failed, config)
    result = replace(result, exposure=exposure)
    if not (result.diagnostics or exposure.pins or exposure.files):
        return result
    redactor = redactor_for(result, config)
    # The cache also holds the paths that were looked for, and what other files' rules need to know.
    kept = [os.path.relpath(path, config.root) for _, path in evaluation.inputs if not os.path.exists(path)]
    if result.failed:
        kept += [json.dumps([dag.dag_id, dag.facts]) for dag in result.dags]
    is_exposed = bool(exposure.pins or exposure.files)
    holds_secret = is_exposed and any(redactor.text(text, everywhere=True) != text for text in kept)
    diagnostics = tuple(map(redactor.diagnostic, result.diagnostics))
    return replace(result, diagnostics=diagnostics, cacheable=not holds_secret)


def may_hold_secrets(evaluation: Evaluation) -> bool:
    return bool(evaluation.revealed or data_paths(evaluation.inputs, evaluation.modules))


def redactor_for(result: FileResult, config: Config) -> Redactor:
    pins = {}
    for named in pins_of(config).values():
        pins.update({name: pin.text for name, pin in named.items() if pin.from_file})
    public = [*result.exposure.public, *result.modules, config.root, json.dumps(config.compile)]
    public += [path for _, path in result.inputs if os.path.exists(path)]
    return Redactor(
        pins=pins,
        revealed=result.exposure.pins,
        files=read_data_files(result.exposure.files, config.root),
        sources={path: read_leniently(path) for path in (result.file, *result.modules)},
        public_texts=public,
    )


def _exposure(evaluation: Evaluation, failed: bool, config: Config) -> Exposure:
    if not may_hold_secrets(evaluation):
        return Exposure()
    files = data_paths(evaluation.inputs, evaluation.modules)
    public = []
    for template in _templates(evaluation):
        path = os.path.normpath(os.path.join(config.root, template["path"]))
        if path in files:
            files.remove(path)
            public.append(template["text"])
    # Ids are public by design, but one from a pin only once its DAG is valid.
    if not (failed and evaluation.revealed):
        for built in evaluation.dags:
            ids = [built.dag.dag_id, *built.dag.tasks_by_id, *built.dag.groups_by_id]
            public += filter(_VALID_ID.fullmatch, ids)
    if not (files or evaluation.revealed):
        return Exposure()
    return Exposure(evaluation.revealed, tuple(files), tuple(public))


def _templates(evaluation: Evaluation) -> Iterator[Mapping[str, str]]:
    for built in evaluation.dags:
        for task in built.dag.tasks:
            for _, value in task.arguments():
                yield from payloads(value, "$file")
