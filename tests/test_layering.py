"""Which package may import which, as docs/architecture.md has it."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[1] / "src"
MAY_IMPORT = {
    "leoflow_artifact": set(),
    "leoflow_shim": {"leoflow_artifact"},
    "leoflow_runner": {"leoflow_artifact", "leoflow_shim"},
}


def imported_packages(file):
    """Also those that are imported inside a function, or only for typing."""
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_a_package_imports_only_those_below_it(package):
    files = list((SOURCE / package).rglob("*.py"))
    upward = [
        f"{file.relative_to(SOURCE)} imports {name}"
        for file in files
        for name in imported_packages(file)
        if name.startswith("leoflow_") and name not in {package, *MAY_IMPORT[package]}
    ]
    assert files
    assert upward == []


def test_the_artifact_package_imports_with_the_standard_library_alone():
    files = (SOURCE / "leoflow_artifact").rglob("*.py")
    names = [".".join(file.relative_to(SOURCE).with_suffix("").parts) for file in files]
    modules = ", ".join(name.removesuffix(".__init__") for name in names)
    # -S leaves site-packages off the path.
    command = [sys.executable, "-S", "-E", "-c", f"import {modules}"]
    result = subprocess.run(command, cwd=SOURCE, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
