"""The part of Fivetran's API that starts and reports a sync, on loopback: python stand_in.py [PORT]"""

import base64
import json
import re
import sys
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer

AUTHORIZATION = "Basic " + base64.b64encode(b"fake-key:fake-secret").decode()


class Connector:
    """A sync lasts for a number of looks at it, not of seconds, so every machine sees the same race."""

    def __init__(self, name, looks_per_sync):
        self.looks_per_sync, self.looks_left = looks_per_sync, 0
        self.details = {
            "id": name,
            "service": "stand_in",
            "schema": name,
            "paused": False,
            "schedule_type": "auto",
            "succeeded_at": "2025-01-01T00:00:00Z",
            "failed_at": None,
            "status": {"setup_state": "connected", "sync_state": "scheduled"},
        }

    def start_sync(self):
        self.details["status"]["sync_state"] = "syncing"
        self.looks_left = self.looks_per_sync
        if not self.looks_left:
            self.end_sync()

    def look(self):
        if self.looks_left:
            self.looks_left -= 1
            if not self.looks_left:
                self.end_sync()

    def end_sync(self):
        self.details["status"]["sync_state"] = "scheduled"
        self.details["succeeded_at"] = datetime.now(UTC).isoformat()


CONNECTORS = {name: Connector(name, looks) for name, looks in {"crm": 0, "billing": 3, "ads": 3}.items()}


class Api(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        route = re.fullmatch(r"/v1/connectors/(\w+)(/force)?", self.path)
        connector = route and CONNECTORS.get(route[1])
        if self.headers.get("Authorization") != AUTHORIZATION:
            return self.send(401, {"code": "AuthFailed"})
        match connector and (self.command, route[2]):
            case "GET", None:
                connector.look()
            case "PATCH", None:
                connector.details.update(json.loads(body))
            case "POST", "/force":
                connector.start_sync()
            case _:
                return self.send(404, {"code": "NotFound"})
        return self.send(200, {"code": "Success", "data": connector.details})

    do_GET = do_PATCH = do_POST = answer

    def send(self, status, document):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(document).encode())


if __name__ == "__main__":
    HTTPServer(("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 5066), Api).serve_forever()
