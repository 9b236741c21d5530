"""The formats that can be written. An emitter is a module with `emit(built, context) -> str`."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING

from leoflow_compiler.project.config.model import CONTROL_PLANE_TARGET, DEFAULT_TARGET

if TYPE_CHECKING:
    from leoflow_compiler.loading.outcome import BuiltDag
    from leoflow_compiler.project.context import Context

TARGETS = {
    DEFAULT_TARGET: "leoflow_compiler.targets.format_2",
    CONTROL_PLANE_TARGET: "leoflow_compiler.targets.format_1",
}


def emit(built: BuiltDag, context: Context) -> str:
    text: str = importlib.import_module(TARGETS[context.config.target]).emit(built, context)
    # Raises for text that is not UTF-8, while the file to blame is known.
    text.encode()
    return text
