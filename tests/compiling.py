"""Compiles with workers that the tests share, since starting one costs far more than loading a file."""

from leoflow_compiler.pipeline.workspace import Workspace

WORKSPACE = Workspace()
compile_paths = WORKSPACE.compile
