"""Stands where Airflow's task runner expects its supervisor, and passes each message to our scheduler."""

from __future__ import annotations

import asyncio
import os
import socket
import threading
from typing import Any

from airflow.sdk.execution_time import comms, task_runner

from leoflow_runner.process.channel import Channel, Message


def model(kind: Any, fields: Message) -> Any:
    """Which fields a message has depends on the release of Airflow."""
    return kind.model_validate({name: value for name, value in fields.items() if name in kind.model_fields})


class Comms:
    def __init__(self, channel: Channel) -> None:
        self.channel = channel
        # Why no run was started, if the task asked for one.
        self.trigger_error: str | None = None
        task_runner.SUPERVISOR_COMMS = self

    def send(self, msg: Any) -> Any:
        reply = self.channel.ask(msg.model_dump(mode="json"))
        if reply is None:
            return None
        if reply["type"] == "Refused":
            raise RuntimeError(reply["reason"])
        if isinstance(msg, comms.TriggerDagRun):
            self.trigger_error = reply.get("error")
        return model(getattr(comms, reply.pop("type")), reply)

    async def asend(self, msg: Any) -> Any:
        return await asyncio.to_thread(self.send, msg)

    def serve_subprocess(self) -> None:
        """The script of a virtualenv or external Python task talks to a descriptor that it inherits."""
        ours, self._theirs = socket.socketpair()
        self._theirs.set_inheritable(True)
        os.environ["__AIRFLOW_SUPERVISOR_FD"] = str(self._theirs.fileno())
        threading.Thread(target=self._relay, args=(ours,), daemon=True).start()

    def _relay(self, connection: socket.socket) -> None:
        import msgspec

        frames = connection.makefile("rb")
        while header := frames.read(4):
            number, body, *_ = msgspec.msgpack.decode(frames.read(int.from_bytes(header)))
            wants_log = body["type"] == "ResendLoggingFD"
            reply = (
                {"type": "SentFDs", "fds": [1]} if wants_log else self.channel.ask(msgspec.to_builtins(body))
            )
            error = None
            if reply and reply["type"] == "Refused":
                reply, error = None, {"type": "ErrorResponse", "detail": reply}
            frame = msgspec.msgpack.encode([number, reply, error])
            packet = len(frame).to_bytes(4) + frame
            sent = socket.send_fds(connection, [packet], [1]) if wants_log else 0
            connection.sendall(packet[sent:])
