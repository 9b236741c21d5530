"""A worker process: compiles the files that it is sent."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Callable
from functools import partial
from typing import IO, Any

from leoflow_compiler.check.rules.internal_error import RULE as INTERNAL_ERROR
from leoflow_compiler.core.diagnostics import Span, UsageError
from leoflow_compiler.loading.evaluate.evaluator import Evaluator
from leoflow_compiler.loading.evaluate.failures import trace_of
from leoflow_compiler.loading.evaluate.no_input import no_input
from leoflow_compiler.pipeline.one_file import FileCompiler
from leoflow_compiler.pipeline.redact import may_hold_secrets
from leoflow_compiler.pipeline.results import FileResult
from leoflow_compiler.project.config.model import Config


def serve(git_environment: str) -> None:
    requests, replies = _take_pipes()
    evaluator = Evaluator()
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
        loaded = [_begun(compiler, request) for request in batch]
        try:
            replies.write(json.dumps([answer() for answer in loaded]).encode() + b"\n")
            replies.flush()
        except BrokenPipeError:
            # The command was killed, so nobody waits for this, or for a traceback.
            os._exit(1)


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


def _begun(compiler: FileCompiler, request: dict[str, Any]) -> Callable[[], dict[str, Any]]:
    """A request without a file asks what the project's own rules are."""
    config = Config(**request["config"])
    if "file" in request:
        return _loaded(compiler, request["file"], config)
    return partial(_rules, compiler, config)


def _rules(compiler: FileCompiler, config: Config) -> dict[str, Any]:
    try:
        return {"rules": compiler.describe_rules(config)}
    except UsageError as error:
        return _failure(config.root, error)


def _loaded(compiler: FileCompiler, file: str, config: Config) -> Callable[[], dict[str, Any]]:
    """Evaluates the file now, and gives what will do the rest."""
    try:
        evaluation = compiler.evaluate(file, config)
    except Exception as error:
        return partial(_failure, file, error)

    def answer() -> dict[str, Any]:
        try:
            return compiler.finish(evaluation, file, config).to_json()
        except Exception as error:
            return _failure(file, error, with_text=not may_hold_secrets(evaluation))

    return answer


def _failure(file: str, error: Exception, with_text: bool = True) -> dict[str, Any]:
    if isinstance(error, UsageError):
        return {"refusal": str(error), "diagnostics": [vars(found) for found in error.diagnostics]}
    trace = trace_of(error, with_text=with_text).rstrip()
    help = f"this is a bug in leoflow; please report it, with this:\n{trace}"
    return FileResult(file, (INTERNAL_ERROR.at(Span(file), "leoflow failed on this file", help),)).to_json()
