"""The editor's files and calls, over HTTP."""

import json
from functools import partial

from ...core.errors import Fault, InputError
from ...files import reading
from ...loopback import LoopbackServer, Response, json_response, page_file
from .session import EditorSession
from .store import Conflict

_CALLS = ("open", "map", "ground", "outline", "locate", "preview", "save", "merge")


def editor_server(session: EditorSession, port: int) -> LoopbackServer:
    """Return a loopback server that serves the editor's page and passes its calls to a session."""
    return LoopbackServer(partial(_respond, session), port)


def _respond(session: EditorSession, name: str, body: bytes | None) -> Response | None:
    if body is None:
        return page_file(name or "authoring/editor/index.html")
    if name not in _CALLS:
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
    return json_response(answer, status)
