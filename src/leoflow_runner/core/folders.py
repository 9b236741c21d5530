"""Where leoflow keeps what it can make again."""

from __future__ import annotations

import os


def cache_folder() -> str:
    users = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return os.path.abspath(os.environ.get("LEOFLOW_CACHE_DIR") or os.path.join(users, "leoflow"))
