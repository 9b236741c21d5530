"""Has Airflow load a project's plugins, which register the timetables and weight rules that it may store."""

from __future__ import annotations

import copy
import importlib


class Plugins:
    """Airflow loads plugins once for a process. Make this before it does, so that it can be made to again."""

    def __init__(self) -> None:
        self._manager = importlib.import_module("airflow.plugins_manager")
        # Up to 3.1 they are kept in globals, and since then in cached functions.
        self._unloaded = {
            name: copy.copy(value)
            for name, value in vars(self._manager).items()
            if value is None or isinstance(value, set)
        }

    def load_from(self, folder: str) -> None:
        vars(importlib.import_module("airflow.settings"))["PLUGINS_FOLDER"] = folder
        vars(self._manager).update(self._unloaded)
        for value in vars(self._manager).values():
            if hasattr(value, "cache_clear"):
                value.cache_clear()
