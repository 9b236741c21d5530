"""Encrypts triggers' arguments, which often hold credentials, while they are stored."""

from __future__ import annotations

import os
import tempfile
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from leoflow_runner.core.errors import Refusal

if TYPE_CHECKING:
    from cryptography.fernet import Fernet


class Sealer:
    """Its key is a file apart from the database, made when it is first needed."""

    def __init__(self, folder: Path | None) -> None:
        self._key_file = folder / "state.key" if folder else None

    @cached_property
    def _fernet(self) -> Fernet:
        from cryptography.fernet import Fernet

        if self._key_file is None:
            return Fernet(Fernet.generate_key())
        # A link appears whole, and fails if there is a key already.
        with tempfile.NamedTemporaryFile(dir=self._key_file.parent) as new, suppress(FileExistsError):
            new.write(Fernet.generate_key())
            new.flush()
            os.link(new.name, self._key_file)
        try:
            return Fernet(self._key_file.read_bytes())
        except ValueError:
            raise Refusal(f"{self._key_file} isn't a key; restore it, or delete it") from None

    def seal(self, text: str) -> str:
        return self._fernet.encrypt(text.encode()).decode()

    def unseal(self, token: str) -> str | None:
        """None if another key sealed it."""
        from cryptography.fernet import InvalidToken

        try:
            return self._fernet.decrypt(token).decode()
        except InvalidToken:
            return None
