"""Lines of JSON over a socket. Requests and replies carry the names and fields of Airflow's own messages."""

from __future__ import annotations

import json
import socket
import threading
from typing import Any, TypeAlias

Message: TypeAlias = dict[str, Any]


def line_of(message: Message | None) -> bytes:
    return json.dumps(message).encode() + b"\n"


class Channel:
    """The task's end: it asks, and waits for the answer."""

    def __init__(self, connection: socket.socket) -> None:
        self.socket = connection
        self._lines = connection.makefile("rb")
        self._lock = threading.Lock()

    @property
    def is_busy(self) -> bool:
        return self._lock.locked()

    def receive(self) -> Any:
        line = self._lines.readline()
        if not line:
            raise EOFError("the scheduler has gone")
        return json.loads(line)

    def notify(self, message: Message) -> None:
        with self._lock:
            self.socket.sendall(line_of(message))

    def ask(self, message: Message) -> Any:
        with self._lock:
            self.socket.sendall(line_of(message))
            return self.receive()

    def close(self) -> None:
        self._lines.close()
        self.socket.close()
