"""A worker process: compiles the files that it is sent."""

from __future__ import annotations

import importlib
import json
import os
import sys
from collections.abc import Iterator
from typing import IO, Any

from leoflow_compiler.check.registry import built_in_rules
from leoflow_compiler.check.rules.internal_error import RULE as INTERNAL_ERROR
from leoflow_compiler.core.diagnostics import Span, UsageError
from leoflow_compiler.core.schema import validator
from leoflow_compiler.loading.evaluate.evaluator import Evaluator
from leoflow_compiler.loading.evaluate.failures import trace_of
from leoflow_compiler.loading.evaluate.no_input import no_input
from leoflow_compiler.pipeline.one_file import FileCompiler
from leoflow_compiler.pipeline.redact import may_hold_secrets
from leoflow_compiler.pipeline.results import FileResult
from leoflow_compiler.project.config.model import Config


def serve(git_environment: str) -> None:
    requests, replies = _take_pipes()
    evaluator = Evaluator(_loading_later_stages())
    compiler = FileCompiler(evaluator, json.loads(git_environment))
    revision = None
    for line in requests:
        batch = json.loads(line)
        if batch[0]["revision"] != revision:
            revision = batch[0]["revision"]
            # An evaluator keeps classes that it made from a catalog, which may have been built anew.
            if compiler.used_own_catalog:
                evaluator = Evaluator()
            compiler = FileCompiler(evaluator, json.loads(git_environment))
        answers = _answers(compiler, batch)
        try:
            replies.write(json.dumps(answers).encode() + b"\n")
            replies.flush()
        except BrokenPipeError:
            # The command was killed, so nobody waits for this, or for a traceback.
            os._exit(1)
        compiler.ahead.forget(request.get("file", "") for request in batch)


def _loading_later_stages() -> Iterator[object]:
    """In small steps, for the time in which the first file is evaluated on another core."""
    rules = built_in_rules()
    yield from map(rules.named, rules.ids)
    yield importlib.import_module("leoflow_compiler.targets.format_2")
    yield validator("dag")
    yield from map(importlib.import_module, ("croniter", "jinja2"))


def _take_pipes() -> tuple[IO[bytes], IO[bytes]]:
    """Move the pipes out of reach of a DAG file that prints or reads its input."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    null = os.open(os.devnull, os.O_RDWR)
    os.dup2(null, 0)
    os.dup2(null, 1)
    os.close(null)
    sys.stdin = no_input()
    # A child that kept them open would hide this process's death from the pool.
    os.register_at_fork(after_in_child=requests.close)
    os.register_at_fork(after_in_child=replies.close)
    return requests, replies


def _answers(compiler: FileCompiler, batch: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Each stage is done for all files before the next, since after a fork every page is slow to write."""
    compiles = [_stages(compiler, request) for request in batch]
    answers: dict[int, dict[str, Any]] = {}
    while len(answers) < len(batch):
        for index, stages in enumerate(compiles):
            if index not in answers and (answer := next(stages)):
                answers[index] = answer
    return [answers[index] for index in range(len(batch))]


def _stages(compiler: FileCompiler, request: dict[str, Any]) -> Iterator[dict[str, Any] | None]:
    """Yields after each stage, and last the answer. A request without a file asks for the project's rules."""
    config = Config(**request["config"])
    file, evaluation = request.get("file", config.root), None
    try:
        if "file" not in request:
            yield {"rules": compiler.describe_rules(config, request["only"])}
        job = compiler.prepare(file, config)
        yield None
        evaluation = compiler.evaluate(job, config)
        yield None
        yield compiler.finish(evaluation, file, config).to_json()
    except Exception as error:
        yield _failure(file, error, with_text=not (evaluation and may_hold_secrets(evaluation)))


def _failure(file: str, error: Exception, with_text: bool) -> dict[str, Any]:
    if isinstance(error, UsageError):
        return {"refusal": str(error), "diagnostics": [vars(found) for found in error.diagnostics]}
    trace = trace_of(error, with_text=with_text).rstrip()
    help = f"this is a bug in leoflow; please report it, with this:\n{trace}"
    return FileResult(file, (INTERNAL_ERROR.at(Span(file), "leoflow failed on this file", help),)).to_json()
