"""Which names suggest a secret, and how a secret may be spelt in output."""

from __future__ import annotations

import json
import os
import re
from functools import lru_cache
from urllib.parse import quote

MASK = "***"
# Masking anything shorter would blot out half of a log and hide nothing.
SHORTEST_SECRET = 4

# Those of Airflow's secrets masker. scripts/generate_catalog.py copies them from the catalog, which
# this package can't import.
NAMES_FILE = os.path.join(os.path.dirname(__file__), "sensitive_names.txt")
with open(NAMES_FILE, encoding="utf-8") as _file:
    AIRFLOW_NAMES = tuple(_file.read().split())
_AIRFLOW_NAME = re.compile("|".join(AIRFLOW_NAMES))
_FURTHER_NAME = re.compile(r"accesskey|auth(?!or)|credential|keyfile")
_NOT_A_WORD = re.compile(r"\W+")
_HARMLESS = frozenset({"airflow", "true", "false", "none", "null"})


def normal_name(name: str) -> str:
    return _NOT_A_WORD.sub("_", name.strip().lower())


@lru_cache(maxsize=4096)
def is_sensitive(name: str) -> bool:
    """Whether Airflow hides a value that has this name."""
    return bool(_AIRFLOW_NAME.search(normal_name(name)))


def suggests_secret(name: str) -> bool:
    """Wider than Airflow's list, for logs, where masking too much costs little."""
    return is_sensitive(name) or bool(_FURTHER_NAME.search(name.lower()))


def spellings(secret: str) -> set[str]:
    """Output is masked line by line, and may show the secret escaped."""
    forms = {secret, json.dumps(secret)[1:-1], repr(secret)[1:-1]}
    forms.add(quote(secret, safe="", errors="replace"))
    forms.update(secret.splitlines())
    return {form for form in forms if len(form.strip()) >= SHORTEST_SECRET and form.lower() not in _HARMLESS}
