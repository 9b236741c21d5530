"""The public repositories that are timed. Their files are fetched, and are never part of this project."""

from __future__ import annotations

import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Repository:
    """Neither version's settings have `real_imports`, so neither imports a third-party package."""

    # Of its checkout.
    folder: str
    url: str
    commit: str
    settings: str
    # What `leoflow init` wrote at commit 1351ecb, which rejects newer keys.
    earlier_settings: str
    # A DAG file, and a setting in it whose number is changed for `diff --git`.
    edited_file: str = ""
    edited_text: str = ""

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]

    def copy(self, checkouts: Path, destination: Path, settings: str) -> Path:
        """Gives a work tree to change freely, with these settings committed."""
        checkout = checkouts / self.folder
        if not checkout.exists():
            self._clone(checkout)
        if git(checkout, "rev-parse", "HEAD") != self.commit:
            sys.exit(f"{checkout} isn't at commit {self.commit} of {self.url}")
        shutil.copytree(checkout, destination, symlinks=True)
        (destination / "leoflow.yaml").write_text(settings)
        git(destination, "add", "--force", "leoflow.yaml")
        author = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid"]
        git(destination, *author, "commit", "--quiet", "--no-gpg-sign", "--message", "Add leoflow.yaml")
        return destination

    def _clone(self, checkout: Path) -> None:
        """Under another name at first, so that a broken download isn't taken for a checkout."""
        partial = checkout.with_suffix(".partial")
        partial.mkdir(parents=True, exist_ok=True)
        git(partial, "init", "--quiet")
        git(partial, "fetch", "--quiet", "--depth", "1", self.url, self.commit)
        git(partial, "checkout", "--quiet", self.commit)
        partial.rename(checkout)


def git(folder: Path, *words: str) -> str:
    command = ["git", "-c", "core.hooksPath=/dev/null", *words]
    return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


LIBSYS = Repository(
    folder="libsys",
    url="https://github.com/sul-dlss/libsys-airflow",
    commit="1432b3e08906df0593a81e7a22d4714c7b86f382",
    settings="""\
exclude: [tests/**]
requirements: pyproject.toml
features: [dynamic-mapping]
import_roots: [.]
""",
    earlier_settings="""\
exclude: [tests/**]
requirements: requirements.txt
connectors: [ftp, google, postgres, sftp]
features: [dynamic-mapping]
import_roots: [.]
dependencies: [beautifulsoup4, numpy, pandas]
""",
    edited_file="libsys_airflow/dags/data_exports/gobi_transmission.py",
    edited_text='"retries": 1',
)
QUEFAIRE = Repository(
    folder="quefaire",
    url="https://github.com/incubateur-ademe/quefairedemesobjets",
    commit="85ea72916b1187dd15756e09b0e31e34d8295cf0",
    settings="""\
requirements: data-platform/pyproject.toml
import_roots: [webapp]
provided: [adminsortable2, colorfield, import_export, ninja]
""",
    earlier_settings="""\
connectors: [amazon, postgres]
import_roots: [webapp]
dependencies: [numpy, pandas, scikit-learn, scipy, sentry-sdk, shapely, unidecode]
""",
    edited_file="data-platform/dags/acteurs/dags/compute_acteur.py",
    edited_text="max_active_runs=1",
)
_ON_AIRFLOW_2 = """\
exclude: [tests/**]
airflow_version: 2
connectors: [cncf.kubernetes, google]
dependencies: [pandas, ruamel-yaml]
"""
PUBLIC_DATASETS = Repository(
    folder="public-datasets",
    url="https://github.com/GoogleCloudPlatform/public-datasets-pipelines",
    commit="18a9c9b171e4cc429bfec0623adebe92f5ede822",
    settings=_ON_AIRFLOW_2,
    earlier_settings=_ON_AIRFLOW_2,
)
