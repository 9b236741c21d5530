"""A worker process: compiles one file for each line that it is sent."""

from __future__ import annotations

import json
import os
import traceback
from typing import IO, Any

from leoflow_compiler.check.rules.internal_error import RULE as INTERNAL_ERROR
from leoflow_compiler.config.model import Config
from leoflow_compiler.diagnostics import Span, UsageError
from leoflow_compiler.evaluate.evaluator import Evaluator
from leoflow_compiler.pipeline.one_file import FileCompiler
from leoflow_compiler.pipeline.results import FileResult


def serve() -> None:
    requests, replies = _take_pipes()
    compiler = FileCompiler(Evaluator())
    for line in requests:
        replies.write(json.dumps(_answer(compiler, json.loads(line))).encode() + b"\n")
        replies.flush()


def _take_pipes() -> tuple[IO[bytes], IO[bytes]]:
    """Move the pipes out of reach of a DAG file that prints or reads its input."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    null = os.open(os.devnull, os.O_RDWR)
    os.dup2(null, 0)
    os.dup2(null, 1)
    os.close(null)
    # A child that kept them open would hide this process's death from the pool.
    os.register_at_fork(after_in_child=requests.close)
    os.register_at_fork(after_in_child=replies.close)
    return requests, replies


def _answer(compiler: FileCompiler, request: dict[str, Any]) -> dict[str, Any]:
    file = request["file"]
    try:
        result = compiler.compile(file, Config(**request["config"]))
    except UsageError as error:
        return {"refusal": str(error), "diagnostics": [vars(found) for found in error.diagnostics]}
    except Exception:
        help = f"this is a bug in leoflow; please report it, with this:\n{traceback.format_exc().rstrip()}"
        result = FileResult(file, (INTERNAL_ERROR.at(Span(file), "leoflow failed on this file", help),))
    return result.to_json()
