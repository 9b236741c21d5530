"""What git's index holds, for the hook. Under a hook, GIT_INDEX_FILE names the commit in the making."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Collection

from leoflow_compiler.core.diagnostics import UsageError


def tracked() -> set[str]:
    """Absolute paths, at or below the working directory."""
    return _listed("--cached")


def deleted() -> set[str]:
    return _listed("--deleted")


def unstaged(paths: Collection[str]) -> list[str]:
    """Those of the files that are new or changed, and not staged."""
    staged = tracked() - _listed("--modified")
    return sorted(path for path in paths if path not in staged and os.path.exists(path))


def _listed(*flags: str) -> set[str]:
    finished = subprocess.run(["git", "ls-files", "-z", *flags], capture_output=True, check=False)
    if finished.returncode:
        raise UsageError(f"git can't list its files: {os.fsdecode(finished.stderr).strip()}")
    return {os.path.abspath(os.fsdecode(name)) for name in finished.stdout.split(b"\0") if name}
