"""Starts one of our modules under another environment's Python, without showing it our dependencies."""

from __future__ import annotations

import os

import leoflow_artifact

# The folder that holds leoflow's packages.
PACKAGES_FOLDER = os.path.dirname(os.path.abspath(leoflow_artifact.__path__[0]))

_START = """\
import gc, importlib, importlib.machinery, sys

# Importing makes many objects and little garbage.
gc.disable()
home, module = sys.argv[1:3]
del sys.argv[1:3]

class Ours:
    @staticmethod
    def find_spec(name, path=None, target=None):
        if name in ("leoflow_artifact", "leoflow_runner", "leoflow_shim", "leoflow_compiler"):
            return importlib.machinery.PathFinder.find_spec(name, [home])

sys.meta_path.insert(0, Ours)
sys.path[:] = [entry for entry in sys.path if entry]
if sys.version_info < (3, 11):
    sys.exit("leoflow needs Python 3.11 or later in the Airflow environment")
main = importlib.import_module(module).main
gc.freeze()
gc.set_threshold(500_000)
gc.enable()
main()
"""


def command(python: str, module: str, *arguments: str) -> list[str]:
    return [python, "-c", _START, PACKAGES_FOLDER, module, *arguments]
