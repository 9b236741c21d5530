"""Connections and Variables that the environment lacks, and secrets to mask."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from leoflow_artifact.assumes import variable_for
from leoflow_runner.core.errors import Refusal
from leoflow_runner.core.records import Run
from leoflow_runner.process.channel import Message
from leoflow_runner.requests.base import RequestHandler, error_reply, ok_reply


def variables_scope(run: Run) -> str:
    """Where the Variables that the run's tasks have set are stored."""
    return f"variables {run.number}"


class SecretRequests(RequestHandler):
    def with_help(self, error: str) -> str:
        """An error that mentions a missing connection or Variable gets the name of the variable to set."""
        named = [(variable, what) for variable, (name, what) in self._missing.items() if name in error]
        # A hook may fall back on something else, and then fail in words of its own.
        connections = [(key, what) for key, (_, what) in self._missing.items() if "_CONN_" in key]
        for variable, what in named or connections:
            error += f"\n{what} isn't defined: set {variable}, in the environment or with --env-file"
        return error

    @contextlib.contextmanager
    def adding_help(self) -> Iterator[None]:
        try:
            yield
        except Refusal as refusal:
            raise type(refusal)(self._dag_run.masker.mask(self.with_help(str(refusal)))) from None

    def MaskSecret(self, message: Message) -> None:
        self._dag_run.masker.add(message["value"], message.get("name"))

    def GetConnection(self, message: Message) -> Message:
        name = message["conn_id"]
        self._missing[variable_for("connections", name)] = (name, f"the connection `{name}`")
        return error_reply("CONNECTION_NOT_FOUND", conn_id=name)

    def _variables(self) -> str:
        return variables_scope(self._run)

    def GetVariable(self, message: Message) -> Message:
        key, held = message["key"], self._database.stored(self._variables())
        if key in held:
            return {"type": "VariableResult", "key": key, "value": held[key]}
        self._missing[variable_for("variables", key)] = (key, f"the Variable `{key}`")
        return error_reply("VARIABLE_NOT_FOUND", key=key)

    def GetVariableKeys(self, message: Message) -> Message:
        keys = [
            key for key in self._database.stored(self._variables()) if key.startswith(message["prefix"] or "")
        ]
        page = keys[message["offset"] :][: message["limit"]]
        return {"type": "VariableKeysResult", "keys": page, "total_entries": len(keys)}

    def PutVariable(self, message: Message) -> None:
        self._dag_run.masker.add(message["value"], message["key"])
        self._database.store(self._variables(), message["key"], message["value"])

    def DeleteVariable(self, message: Message) -> Message:
        self._database.unstore(self._variables(), message["key"])
        return ok_reply()
