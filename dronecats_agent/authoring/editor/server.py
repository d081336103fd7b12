"""Serves the editor on loopback, to its own page alone."""

import json
import secrets
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from ...core.errors import Fault, InputError
from ...core.inputs import reading
from ..load import MAX_FILE_BYTES
from .desk import Desk

_FILES = {
    "": ("index.html", "text/html"),
    "editor.css": ("editor.css", "text/css"),
    "editor.js": ("editor.js", "text/javascript"),
    "board.js": ("board.js", "text/javascript"),
}
_CALLS = ("open", "map", "outline", "locate", "preview", "save")
_POLICY = "default-src 'self'; img-src data:; frame-ancestors 'none'; base-uri 'none'"


class EditorServer(ThreadingHTTPServer):
    def __init__(self, desk: Desk, port: int) -> None:
        with reading(f"port {port}"):
            super().__init__(("127.0.0.1", port), _Handler)
        self.desk, self.host = desk, f"127.0.0.1:{self.server_port}"
        # Any site that the user has open can send to loopback, but none can guess this.
        self.secret = secrets.token_urlsafe(16)
        self.url = f"http://{self.host}/{self.secret}/"


class _Handler(BaseHTTPRequestHandler):
    server: EditorServer
    timeout = 60

    def _route(self) -> str | None:
        secret, _, name = self.path.removeprefix("/").partition("/")
        own = f"http://{self.server.host}"
        ours = (self.headers["Host"], self.headers.get("Origin", own)) == (self.server.host, own)
        known = secrets.compare_digest(secret.encode(), self.server.secret.encode())
        return name if ours and known else None

    def do_GET(self) -> None:
        if (name := self._route()) not in _FILES:
            return self.send_error(403, "Open the address that the command printed")
        file, kind = _FILES[str(name)]
        return self._send(200, (Path(__file__).parent / file).read_bytes(), kind)

    def do_POST(self) -> None:
        name, length = self._route(), self.headers.get("Content-Length", "")
        if name not in _CALLS:
            return self.send_error(403)
        if not length.isdecimal() or int(length) > MAX_FILE_BYTES:
            return self.send_error(413)
        try:
            with reading("request"):
                request = json.loads(self.rfile.read(int(length)))
            with self.server.desk.lock:
                status, answer = 200, getattr(self.server.desk, str(name))(request)
        except (InputError, Fault, KeyError, TypeError) as error:
            status, answer = 422, {"error": str(error)}
        return self._send(status, json.dumps(answer).encode(), "application/json")

    def _send(self, status: int, body: bytes, kind: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Content-Security-Policy", _POLICY)
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """Paths hold the secret."""
