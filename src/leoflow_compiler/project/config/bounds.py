"""Which paths a project may use. leoflow.yaml and links come with the checkout, so they can't add to them."""

from __future__ import annotations

import os

from leoflow_compiler.core.diagnostics import UsageError
from leoflow_compiler.core.paths import is_within, shown, work_tree_of
from leoflow_compiler.project.config.model import ALLOW_VARIABLE, Config

# The rest of `.git` stays closed, since its settings often hold a token.
OPEN_IN_GIT = ("HEAD", "refs", "packed-refs")


class Bounds:
    """The checkout, which is the git work tree or else the project's folder, and what the user allows."""

    def __init__(self, config: Config) -> None:
        self.checkout = work_tree_of(config.root) or config.root
        self.allowed = config.allowed_paths
        self._is_off = config.sandbox == "off"

    def holds(self, path: str) -> bool:
        if self._is_off:
            return True
        real = os.path.realpath(path)
        if any(is_within(real, folder) for folder in self.allowed):
            return True
        git = os.path.join(self.checkout, ".git")
        if is_within(real, git):
            return any(is_within(real, os.path.join(git, name)) for name in OPEN_IN_GIT)
        return is_within(real, self.checkout)

    def require(self, path: str) -> None:
        if not self.holds(path):
            raise UsageError(f"{shown(path)} leads out of the checkout; {help_to_allow(path)}")


def help_to_allow(path: str) -> str:
    real = os.path.realpath(path)
    return f"if you trust that, pass `--allow-path {real}`, or list it in {ALLOW_VARIABLE}"
