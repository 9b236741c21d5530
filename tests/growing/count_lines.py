"""A program that runs `leoflow` commands, and counts the lines that each of our functions executes.

It reads two JSON lists of folders with arguments: those to warm up with, and those to count. Each of the
latter has a fork of its own, so all start from the same state. Its worker runs inside that fork.
"""

import contextlib
import json
import os
import sys
import tempfile
from collections import Counter

from leoflow_compiler.cli.boundary import exit_status_of
from leoflow_compiler.cli.group import leoflow
from leoflow_compiler.core.paths import PACKAGES_FOLDER
from leoflow_compiler.loading.evaluate import child
from leoflow_compiler.loading.evaluate.evaluator import Evaluator
from leoflow_compiler.pipeline import pool, worker
from leoflow_compiler.pipeline.one_file import FileCompiler
from leoflow_compiler.tools.diff import consequences, trials

lines = {}


def enter(frame, event, argument):
    return count if frame.f_code.co_filename.startswith(PACKAGES_FOLDER) else None


def count(frame, event, argument):
    code = frame.f_code
    lines[code] = lines.get(code, 0) + 1
    return count


@contextlib.contextmanager
def counted(sink):
    lines.clear()
    sys.settrace(enter)
    yield
    sys.settrace(None)
    named = [(f"{code.co_filename}:{code.co_qualname}", times) for code, times in lines.items()]
    os.write(sink, json.dumps(named).encode() + b"\n")


def answer_here(self, requests):
    compiler = FileCompiler(Evaluator(), {})
    for index, request in enumerate(json.loads(json.dumps(requests))):
        yield index, json.loads(json.dumps(worker._answers(compiler, [request])[0]))


def run(folder, arguments):
    os.chdir(folder)
    with open(os.devnull, "w") as null, contextlib.redirect_stdout(null), contextlib.redirect_stderr(null):
        return exit_status_of(lambda: leoflow.main(arguments, standalone_mode=False))


def run_counted(folder, arguments):
    with tempfile.TemporaryFile() as sink:
        if (pid := os.fork()) == 0:
            serve = child._serve
            child._serve = lambda *given: counted(sink.fileno())(serve)(*given)
            with counted(sink.fileno()):
                status = run(folder, arguments)
            os._exit(status)
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        sink.seek(0)
        total = Counter()
        for line in sink:
            for name, times in json.loads(line):
                total[name] += times
    return status, total


def main():
    pool.Pool.map = answer_here
    pool.Pool.__enter__ = lambda self: self
    # As in a large project, which uses up these budgets.
    trials._MOST_TASKS = consequences._MOST_LINKS = 0
    consequences._FEW_LINKS = 2
    warm_ups, commands = json.load(sys.stdin)
    # So that no fork spends its time on imports.
    for command in warm_ups:
        run(*command)
    for command in commands:
        print(json.dumps(run_counted(*command)), flush=True)


if __name__ == "__main__":
    main()
