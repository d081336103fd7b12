"""An HTTP server for one of our own pages: on loopback, and behind a secret in its address."""

import contextlib
import json
import re
import secrets
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from .files import reading

PACKAGE = Path(__file__).resolve().parent

_PAGE_FILE = re.compile(r"(?:\w+/)+\w+\.(html|css|js)")
_CONTENT_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript"}
_MAX_BODY_BYTES = 32 << 20
_POLICY = "frame-ancestors 'none'; base-uri 'none'"


class Response(NamedTuple):
    """The body, the content type (`kind`) and the status of an HTTP response."""

    body: bytes
    kind: str
    status: int = 200


def json_response(data: object, status: int = 200) -> Response:
    """Return a response that holds this data as JSON."""
    return Response(json.dumps(data).encode(), "application/json", status)


def page_file(path: str) -> Response | None:
    """Return the page, style sheet or script at this path in the package, if there is one."""
    found = _PAGE_FILE.fullmatch(path)
    if not found or not (PACKAGE / path).is_file():
        return None
    return Response((PACKAGE / path).read_bytes(), f"{_CONTENT_TYPES[found[1]]}; charset=utf-8")


class LoopbackServer(ThreadingHTTPServer):
    """An HTTP server on 127.0.0.1 that answers only requests whose path starts with its secret.

    `respond` gets the path after the secret, and the body of a POST (None for a GET). If it returns
    None, the request is refused with status 404.
    """

    def __init__(
        self, respond: Callable[[str, bytes | None], Response | None], port: int = 0
    ) -> None:
        with reading(f"port {port}"):
            super().__init__(("127.0.0.1", port), _Handler)
        self.respond, self.host = respond, f"127.0.0.1:{self.server_port}"
        # Any site that the user has open can send to loopback, but none can guess this.
        self.secret = secrets.token_urlsafe(16)
        self.url = f"http://{self.host}/{self.secret}/"


class _Handler(BaseHTTPRequestHandler):
    server: LoopbackServer
    timeout = 60

    def do_GET(self) -> None:
        secret, _, path = self.path.removeprefix("/").partition("/")
        own, length = f"http://{self.server.host}", self.headers.get("Content-Length", "0")
        ours = (self.headers["Host"], self.headers.get("Origin", own)) == (self.server.host, own)
        if not (ours and secrets.compare_digest(secret.encode(), self.server.secret.encode())):
            return self.send_error(403, "Open the address that the command printed")
        if not length.isdecimal() or int(length) > _MAX_BODY_BYTES:
            return self.send_error(413)
        body = self.rfile.read(int(length)) if self.command == "POST" else None
        if (response := self.server.respond(unquote(path), body)) is None:
            return self.send_error(404)
        with contextlib.suppress(ConnectionError):  # the page has moved on
            self.send_response(response.status)
            self.send_header("Content-Type", response.kind)
            self.send_header("Content-Length", str(len(response.body)))
            self.send_header("Content-Security-Policy", _POLICY)
            self.send_header("Cache-Control", "no-store")
            self.end_headers()
            self.wfile.write(response.body)
        return None

    do_POST = do_GET

    def log_message(self, format: str, *args: object) -> None:
        """Log nothing, because the path of a request holds the secret."""
