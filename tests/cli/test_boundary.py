import errno

import pytest

from leoflow_compiler.cli.boundary import exit_status_of
from leoflow_compiler.core.diagnostics import UsageError
from leoflow_compiler.core.version import __version__


@pytest.mark.parametrize(
    ("error", "status", "said"),
    [
        (UsageError("no such thing"), 2, "error: no such thing"),
        (OSError(errno.ENOSPC, "No space left on device", "out"), 1, "No space left on device: out"),
        (KeyboardInterrupt(), 130, "Interrupted"),
        (KeyError("oops"), 3, "a bug in leoflow"),
    ],
)
def test_only_our_own_bug_shows_a_traceback(capsys, error, status, said):
    def command():
        raise error

    assert exit_status_of(command) == status
    stderr = capsys.readouterr().err
    assert said in stderr
    assert ("Traceback" in stderr) == (status == 3)


def test_version(leoflow):
    assert leoflow("--version") == (0, f"leoflow {__version__}\n", "")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("compil", "did you mean `compile`?"),
        ("check nowhere.py", "nowhere.py"),
        ("check --feature magic", "deferrable"),
        ("check --target other", "leoflow-2.0"),
        ("check --ignore undeclared-provder", "did you mean `undeclared-provider`?"),
        ("check --ignore unsupported-feature", "can't be ignored"),
        ("compile --check -o -", "-o -"),
        ("compile -o one.json", "none was found"),
    ],
)
def test_usage_errors(leoflow, arguments, said):
    finished = leoflow(*arguments.split())
    assert (finished.status, finished.stdout) == (2, "")
    assert said in finished.stderr
