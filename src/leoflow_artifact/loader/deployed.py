"""One DAG of a bundle: its artifact, and the way to its source."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from typing import Any

from leoflow_artifact.bundled import INNER, Plan, digest_of
from leoflow_artifact.document import ArtifactError, from_document


class Mismatch(Exception):
    """The source or the environment isn't the one that the artifact was compiled from."""


class Deployed:
    """Raises ArtifactError unless the artifact and its plan have the digests that the bundle recorded."""

    def __init__(self, bundle: str, dag_id: str, digests: dict[str, str]) -> None:
        self.bundle = bundle
        self._folder = os.path.join(bundle, INNER, "artifacts", dag_id)
        self.model = from_document(self._read("dag.json", digests))
        self.plan: Plan = self._read("plan.json", digests)
        self.root = os.path.normpath(os.path.join(bundle, INNER, self.plan["root"]))
        self.source_path = os.path.normpath(os.path.join(self.root, self.model.source))
        # The DAG that the source built, once something has needed it.
        self.imported: Any = None

    def _read(self, name: str, digests: dict[str, str]) -> Any:
        path, advice = os.path.join(self._folder, name), "run `leoflow bundle` and deploy the whole folder"
        try:
            with open(path, "rb") as file:
                data = file.read()
        except OSError as error:
            raise ArtifactError(f"{path} can't be read: {error.strerror}; {advice}") from None
        if digest_of(data) != digests[name]:
            raise ArtifactError(f"{path} is damaged, or was changed after it was bundled; {advice}")
        return json.loads(data)

    def __deepcopy__(self, memo: object) -> Deployed:
        return self

    def callback(self, task_id: str | None, name: str) -> Callable[[Any], None]:
        """The DAG processor runs callbacks too, so this one imports the source only when it is called."""

        def from_source(context: Any) -> None:
            from leoflow_artifact.loader.source import run_callbacks

            run_callbacks(self, task_id, name, context)

        from_source.__name__ = name
        return from_source
