"""Where the packages of `real_imports` may be, besides leoflow's own environment."""

from __future__ import annotations

import os
from pathlib import Path


def search_path() -> list[str]:
    """PYTHONPATH, then the active virtualenv. Only the command's own process has these variables."""
    folders = [entry for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if entry]
    if active := os.environ.get("VIRTUAL_ENV"):
        for site in sorted(Path(active).glob("lib/python*/site-packages")):
            folders += [str(site), *_editable_in(site)]
    return list(dict.fromkeys(os.path.realpath(folder) for folder in folders if os.path.isdir(folder)))


def _editable_in(site: Path) -> list[str]:
    """The folders that its .pth files add. Their lines of code are not run."""
    texts = [file.read_text(errors="replace") for file in sorted(site.glob("*.pth"))]
    lines = [line.strip() for text in texts for line in text.splitlines()]
    return [str(site / line) for line in lines if line and not line.startswith(("#", "import "))]
