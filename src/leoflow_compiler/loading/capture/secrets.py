"""What the file that is being loaded has seen that may be secret."""

from __future__ import annotations

from functools import lru_cache

from leoflow_compiler.loading.capture.locator import Locator
from leoflow_compiler.loading.redaction.arguments import FileSecrets
from leoflow_compiler.loading.redaction.files import data_paths, read_data_files
from leoflow_shim.core.session import session
from leoflow_shim.symbolic.assumptions import Source
from leoflow_shim.symbolic.files import disk


def revealed_pins() -> tuple[str, ...]:
    """The names of the secrets that the DAG's shape needed. They are those recorded by digest."""
    names: set[str] = set()
    for kind in ("env", "variables", "config", "calls"):
        recorded = session.assumes.get(kind, {})
        names.update(name for name, record in recorded.items() if isinstance(record, dict))
    return tuple(sorted(names))


def revealed_secrets() -> list[str]:
    """Their values, which plain objects may now hold."""
    pins = []
    for kind in ("env", "variables", "config"):
        pins += [Source(kind, name).pin for name in session.assumes.get(kind, {})]
    return [pin[0] for pin in pins if pin and pin[1]]


def saw_secrets() -> bool:
    has_file_pins = any(from_file for pins in session.pins.values() for _, from_file in pins.values())
    return has_file_pins or bool(data_paths(disk.touched, session.files))


@lru_cache(maxsize=1)
def file_secrets(locator: Locator) -> FileSecrets | None:
    """None if no data file was read. It is settled before any template is, as those are inlined by design."""
    paths = data_paths(disk.touched, session.files)
    if not paths:
        return None
    source = "\n".join(file.text for file in locator.sources.values())
    return FileSecrets(read_data_files(paths, session.root), source)
