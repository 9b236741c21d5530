"""What one field of an artifact has to match."""

from __future__ import annotations

from typing import Protocol

from leoflow_artifact.values import Json


class Expect(Protocol):
    def __call__(self, field: str, ours: Json, *acceptable: Json) -> None:
        """Note a difference, unless our value stands for one of Airflow's acceptable ones."""
