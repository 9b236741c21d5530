"""leoflow_artifact also runs in Airflow's environment, where none of leoflow's dependencies is installed."""

import subprocess
import sys
from pathlib import Path

SOURCE = Path(__file__).parents[1] / "src"


def test_the_artifact_package_imports_with_the_standard_library_alone():
    # These two import Airflow. The tests of bundles run them where leoflow isn't installed.
    files = (SOURCE / "leoflow_artifact").rglob("*.py")
    files = [file for file in files if file.parent.name not in ("rebuild", "loader")]
    names = [".".join(file.relative_to(SOURCE).with_suffix("").parts) for file in files]
    modules = ", ".join(name.removesuffix(".__init__") for name in names)
    # -S leaves site-packages off the path.
    command = [sys.executable, "-S", "-E", "-c", f"import {modules}"]
    result = subprocess.run(command, cwd=SOURCE, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
