"""The editor's files and calls, over HTTP."""

import json
from functools import partial
from pathlib import Path

from ...core.errors import Fault, InputError
from ...files import reading
from ...loopback import LoopbackServer, Response
from .session import EditorSession
from .store import Conflict

_FILES = {
    "": ("index.html", "text/html"),
    "editor.css": ("editor.css", "text/css"),
    "editor.js": ("editor.js", "text/javascript"),
    "board.js": ("board.js", "text/javascript"),
    "page.js": ("page.js", "text/javascript"),
    "parts.js": ("parts.js", "text/javascript"),
    "saving.js": ("saving.js", "text/javascript"),
}
_CALLS = ("open", "map", "outline", "locate", "preview", "save", "merge")


def editor_server(session: EditorSession, port: int) -> LoopbackServer:
    """Return a loopback server that serves the editor's page and passes its calls to a session."""
    return LoopbackServer(partial(_respond, session), port)


def _respond(session: EditorSession, name: str, body: bytes | None) -> Response | None:
    if body is None and name in _FILES:
        file, kind = _FILES[name]
        return Response((Path(__file__).parent / file).read_bytes(), f"{kind}; charset=utf-8")
    if body is None or name not in _CALLS:
        return None
    try:
        with reading("request"):
            request = json.loads(body)
        with session.lock:
            status, answer = 200, getattr(session, name)(request)
    except Conflict as conflict:
        status, answer = 422, {"error": str(conflict), "conflict": conflict.revision}
    except (InputError, Fault, KeyError, TypeError) as error:
        status, answer = 422, {"error": str(error)}
    return Response(json.dumps(answer).encode(), "application/json", status)
