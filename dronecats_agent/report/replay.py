"""The replay page: one file that opens offline, or the same page served live."""

import json
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from urllib.parse import quote

from ..files import reading, save
from ..loopback import LoopbackServer, Response
from .frames import FrameLinks, frame_file
from .page import render
from .shown_runs import Json, Replay, ShownRun
from .timeline import backdrop, timeline


def write_page(replay: Replay, flight_ids: Sequence[str], page: Path) -> str | None:
    """Write the replay page for these flights.

    Return a note that says where the frames are, if they are too many to go in the page.
    """
    links, chosen = (
        FrameLinks([run.folder for run in replay.runs], flight_ids, page),
        set(flight_ids),
    )

    def timelines() -> Iterator[tuple[str, Json]]:
        for number, run in enumerate(replay.runs):
            for planned in (each for each in run.plan.flights if each.id in chosen):
                if log := run.log_so_far(planned):
                    yield (
                        f"{number}/{planned.id}",
                        timeline(log, partial(links.url, number, planned.id)),
                    )

    with reading(page):
        blocks = dict(timelines())
        blocks |= {f"map/{name}": backdrop(name) for name in {s["map"] for s in blocks.values()}}
        beside = links.note()
        blocks["index"] = {
            "runs": [
                {
                    "name": run.name,
                    "setting": run.setting,
                    "flights": [each for each in outcomes.values() if each["id"] in chosen],
                }
                for run, outcomes in zip(replay.runs, replay.outcomes, strict=True)
            ],
            "notes": [*replay.notes, *filter(None, [beside])],
        }
        save(page, render("replay.html", blocks=blocks, live=False))
    return beside


class _Live:
    def __init__(self, run: ShownRun) -> None:
        self._run, self._folder, self._plan = run, run.folder, run.plan
        self._planned = {planned.id: planned for planned in self._plan.flights}
        self._judged: dict[str, Json] = {}

    def _index(self) -> Json:
        flights = []
        for planned in self._plan.flights:
            flight = self._judged.get(planned.id) or self._run.outcome(planned)
            if flight["status"] in ("success", "failure"):
                self._judged[planned.id] = flight
            elif flight["status"] == "missing":
                flight["status"] = "waiting"
            elif str(self._folder.log_path(planned.id)) in (
                flight["error"] or ""
            ):  # it has no end yet
                flight |= {"status": "flying", "error": None}
            flights.append(flight)
        run = {"name": self._run.name, "setting": self._run.setting}
        return {"runs": [run | {"flights": flights}], "notes": self._plan.notes}

    def respond(self, path: str, body: bytes | None) -> Response | None:
        kind, _, rest = path.partition("/")
        flight_id, _, frame = rest.partition("/")
        if not path:
            return Response(render("replay.html", blocks={}, live=True).encode(), "text/html")
        if kind in ("index", "map"):
            data: Json | None = backdrop(rest) if kind == "map" else self._index()
        elif flight_id not in self._planned:
            return None
        elif frame:
            file = frame_file(self._folder, flight_id, frame)
            return Response(file.read_bytes(), "image/jpeg") if file else None
        else:
            log = self._run.log_so_far(self._planned[flight_id])
            data = log and timeline(log, lambda name: quote(f"{path}/{name}"))
        return Response(json.dumps(data).encode(), "application/json")


def live_server(run: Path) -> LoopbackServer:
    """Return a local server that shows the replay page of a run while it is flown."""
    return LoopbackServer(_Live(ShownRun.at(run)).respond)
