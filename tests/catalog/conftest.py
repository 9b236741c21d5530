import textwrap

import pytest

from leoflow_compiler.catalog import Catalog
from leoflow_compiler.tools.catalog_builder import Distribution, build_catalog


@pytest.fixture
def catalog_of(tmp_path):
    """Builds a project's catalog of a made-up package `acme`, from sources given by module name."""

    def build(**modules):
        sources = {"__init__": "", **modules}
        files = {f"acme/{name}.py": textwrap.dedent(text).encode() for name, text in sources.items()}
        build.problems = build_catalog([Distribution("acme", "1.0", files)], tmp_path, fallback=Catalog())
        return Catalog(tmp_path)

    return build
