"""Regenerates the shipped catalog from the wheels of Airflow and its providers.

Versions are those of the present catalog, so that a run reproduces it; `--upgrade` takes the newest,
except for what tests/airflow-requirements.txt pins.
"""

from __future__ import annotations

import argparse
import gc
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name, parse_wheel_filename

from leoflow_artifact.airflow.sensitive import NAMES_FILE
from leoflow_compiler.catalog import Catalog
from leoflow_compiler.catalog.reader import SHIPPED
from leoflow_compiler.catalog.storage import INDEX
from leoflow_compiler.tools.catalog_builder import Distribution, build_catalog, from_wheel

REFEREE_REQUIREMENTS = Path(__file__).parent.parent / "tests" / "airflow-requirements.txt"
THIRD_PARTY = ["airflow-provider-fivetran-async"]
PYTHON_VERSION = "3.11"
SENSITIVE_FIELDS = "airflow.sdk._shared.secrets_masker.DEFAULT_SENSITIVE_FIELDS"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--upgrade", action="store_true", help="take the newest version of each provider")
    parser.add_argument("--wheels", type=Path, help="a folder in which downloads are kept between runs")
    options = parser.parse_args()
    # Millions of syntax nodes stay alive to the end, and scanning them again and again doubles the time.
    gc.disable()

    pins = {}
    if not options.upgrade and (SHIPPED / INDEX).exists():
        pins = {name: package.version for name, package in Catalog().packages.items()}
    pins.update(pinned(REFEREE_REQUIREMENTS.read_text().splitlines()))
    with tempfile.TemporaryDirectory() as temporary:
        folder = options.wheels or Path(temporary)
        (airflow,) = download(["apache-airflow"], pins, folder)
        pins.update(pinned(airflow.requirements))
        named = {canonicalize_name(Requirement(text).name) for text in airflow.requirements}
        official = sorted(name for name in named if name.startswith("apache-airflow-"))
        distributions = [airflow, *download([*official, *THIRD_PARTY], pins, folder)]
    for problem in build_catalog(distributions, SHIPPED, preinstalled=minimal_install(airflow.version)):
        print(problem, file=sys.stderr)
    print(f"Wrote {len(distributions)} packages to {SHIPPED}")
    write_sensitive_names()


def write_sensitive_names() -> None:
    symbol = Catalog().resolve(SENSITIVE_FIELDS)
    if symbol is None or not isinstance(symbol.value, frozenset):
        sys.exit(f"The catalog has no set at {SENSITIVE_FIELDS}; find where Airflow has moved it")
    Path(NAMES_FILE).write_text("".join(f"{name}\n" for name in sorted(symbol.value)), encoding="utf-8")


def pinned(lines: Iterable[str]) -> dict[str, str]:
    requirements = [Requirement(line) for line in lines if line.strip() and not line.startswith("#")]
    return {
        canonicalize_name(requirement.name): specifier.version
        for requirement in requirements
        for specifier in requirement.specifier
        if specifier.operator == "=="
    }


def download(names: list[str], pins: Mapping[str, str], folder: Path) -> list[Distribution]:
    def wheel(name: str) -> Path | None:
        found = {parse_wheel_filename(path.name)[:2]: path for path in folder.glob("*.whl")}
        fitting = [key for key in found if key[0] == name and pins.get(name, str(key[1])) == str(key[1])]
        return found[max(fitting)] if fitting else None

    if missing := [name for name in names if name not in pins or wheel(name) is None]:
        command = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:"]
        command += ["--python-version", PYTHON_VERSION, "--dest", str(folder)]
        subprocess.run(
            [*command, *(f"{name}=={pins[name]}" if name in pins else name for name in missing)], check=True
        )
    return [from_wheel(path) for name in names if (path := wheel(name))]


def minimal_install(version: str) -> list[str]:
    command = [sys.executable, "-m", "uv", "pip", "compile", "-", "--quiet", "--no-header", "--no-annotate"]
    command += ["--python-version", PYTHON_VERSION, "--python-platform", "linux"]
    resolved = subprocess.run(
        command, input=f"apache-airflow=={version}", stdout=subprocess.PIPE, text=True, check=True
    )
    return list(pinned(resolved.stdout.splitlines()))


if __name__ == "__main__":
    main()
