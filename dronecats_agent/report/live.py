"""Serves the replay page of a run while it is flown."""

import shlex
import subprocess
import sys
from pathlib import Path
from urllib.parse import quote

from ..flight.logs import frame_file
from ..loopback import LoopbackServer, Response, json_response
from ..runs.plan import Planned
from .page import render
from .shown_runs import Json, ShownRun
from .timeline import backdrop, timeline


def live_server(run: Path) -> LoopbackServer:
    """Return a local server that shows the replay page of a run while it is flown."""
    return LoopbackServer(_LivePage(ShownRun.at(run)).respond)


class _LivePage:
    """Answers the page from the run's folder. A log is judged again only when it has changed."""

    def __init__(self, run: ShownRun) -> None:
        self._run = run
        self._planned = {planned.id: planned for planned in run.plan.flights}
        self._first_revisions = {flight: self._revision(flight) for flight in self._planned}
        self._outcomes: dict[str, Json] = {}

    def respond(self, path: str, body: bytes | None) -> Response | None:
        kind, _, rest = path.partition("/")
        flight_id, _, frame = rest.partition("/")
        if not path:
            return Response(render("replay.html", blocks={}, live=True).encode(), "text/html")
        if kind == "index":
            return json_response(self._index())
        if kind == "map":
            return json_response(backdrop(rest))
        if flight_id not in self._planned:
            return None
        if frame:
            file = frame_file(self._run.folder, flight_id, frame)
            return Response(file.read_bytes(), "image/jpeg") if file else None
        log = self._run.log_so_far(self._planned[flight_id])
        return json_response(log and timeline(log, lambda name: quote(f"{path}/{name}")))

    def _index(self) -> Json:
        join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
        return {
            "runs": [self._run.heading],
            "rows": [{"id": p.id, "outcomes": [self._outcome(p)]} for p in self._planned.values()],
            "notes": self._run.plan.notes,
            "command": join(["dronecats", "replay", str(self._run.folder.path.absolute())]),
        }

    def _outcome(self, planned: Planned) -> Json:
        revision, known = self._revision(planned.id), self._outcomes.get(planned.id)
        if known and known["revision"] == revision:
            return known
        if self._has_ended(planned.id):
            outcome = self._run.outcome(planned)
        else:
            # A log that was there when this began is that of a try which was killed.
            is_new = revision not in (None, self._first_revisions[planned.id])
            status = "flying" if is_new else "waiting"
            outcome = {"id": planned.id, "task": planned.task, "status": status}
        self._outcomes[planned.id] = outcome = outcome | {"revision": revision}
        return outcome

    def _revision(self, flight_id: str) -> str | None:
        """Return a text that changes whenever a flight's log does, or None if there is no log."""
        try:
            status = self._run.folder.log_path(flight_id).stat()
        except FileNotFoundError:
            return None
        return f"{status.st_mtime_ns}-{status.st_size}"

    def _has_ended(self, flight_id: str) -> bool:
        try:
            content = self._run.folder.log_path(flight_id).read_bytes()
        except FileNotFoundError:
            return False
        return b'\n{"type":"end"' in content and content.endswith(b"\n")
