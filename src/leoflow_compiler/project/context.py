"""What the stages after loading know of a file's project."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from leoflow_compiler.catalog import Catalog
    from leoflow_compiler.project.config.model import Config
    from leoflow_compiler.project.dependencies.declared import Declared


class Context(NamedTuple):
    """The file under check, and its project."""

    file: str
    config: Config
    declared: Declared
    catalog: Catalog
