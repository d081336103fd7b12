"""The replay page: one file that opens offline, or the same page served live."""

import base64
import json
import shutil
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from urllib.parse import quote

from ..files import reading, save
from ..flight.score import flight_plan, verdict_of
from ..loopback import LoopbackServer, Response
from ..runs.folder import RunFolder
from .page import render
from .settings import pilot_name
from .summary import Run, flags, notes
from .timeline import Json, backdrop, frame_file, log_so_far, timeline

MAX_EMBEDDED_BYTES = 30 << 20  # of frames; past this a page opens slowly, and mail refuses it


class FrameLinks:
    """Gives a page the URLs of its frames.

    The frames go inside the page if they are small enough in total, and otherwise stay beside it.
    """

    def __init__(self, folders: Sequence[RunFolder], ids: Sequence[str], page: Path) -> None:
        self._folders, self._page, self._frame_folders = folders, page.resolve(), set[str]()
        frames = {
            f for each in folders for i in ids for f in each.log_path(i).parent.glob("frames/*")
        }
        self._embeds = sum(frame.stat().st_size for frame in frames) <= MAX_EMBEDDED_BYTES

    def url(self, number: int, flight_id: str, name: str) -> str | None:
        """Return the URL of a frame of the run with this index, or None if it has no file.

        A frame that is neither embedded nor under the page's folder is copied there.
        """
        if (file := frame_file(self._folders[number], flight_id, name)) is None:
            return None
        if self._embeds:
            return "data:image/jpeg;base64," + base64.b64encode(file.read_bytes()).decode()
        page_folder = self._page.parent
        if not (file := file.resolve()).is_relative_to(page_folder):
            copy = (
                page_folder / f"{self._page.stem}_frames" / str(number + 1) / flight_id / file.name
            )
            copy.parent.mkdir(parents=True, exist_ok=True)
            file = shutil.copyfile(file, copy)
        self._frame_folders.add(file.relative_to(page_folder).parts[0])
        return quote(file.relative_to(page_folder).as_posix())

    def note(self) -> str | None:
        """Return a note that names the folders to keep with the page, if there are any."""
        names = " and ".join(f"{name}/" for name in sorted(self._frame_folders))
        return (
            f"Frames are beside this page, as they are too many to go in it. Keep {names} with it."
            if names
            else None
        )


def write_page(runs: Sequence[Run], flight_ids: Sequence[str], page: Path) -> str | None:
    """Write the replay page for these flights.

    Return a note that says where the frames are, if they are too many to go in the page.
    """
    folders = [RunFolder(Path(run.score.run)) for run in runs]
    links, chosen = FrameLinks(folders, flight_ids, page), set(flight_ids)

    def timelines() -> Iterator[tuple[str, Json]]:
        for number, (run, folder) in enumerate(zip(runs, folders, strict=True)):
            for planned in (each for each in run.plan.flights if each.id in chosen):
                if log := log_so_far(folder, run.plan, planned):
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
                    "flights": [f.model_dump() for f in run.score.flights if f.id in chosen],
                }
                for run in runs
            ],
            "notes": [*flags(runs), *notes(runs), *filter(None, [beside])],
        }
        save(page, render("replay.html", blocks=blocks, live=False))
    return beside


class _Live:
    def __init__(self, folder: RunFolder) -> None:
        self._folder, self._plan = folder, flight_plan(folder)
        self._planned = {planned.id: planned for planned in self._plan.flights}
        self._judged: dict[str, Json] = {}

    def _index(self) -> Json:
        flights = []
        for planned in self._plan.flights:
            flight = (
                self._judged.get(planned.id)
                or verdict_of(self._folder, self._plan, planned).model_dump()
            )
            if flight["status"] in ("success", "failure"):
                self._judged[planned.id] = flight
            elif flight["status"] == "missing":
                flight["status"] = "waiting"
            elif str(self._folder.log_path(planned.id)) in flight["error"]:  # it has no end yet
                flight |= {"status": "flying", "error": None}
            flights.append(flight)
        settings = self._plan.settings
        run = {
            "name": pilot_name(dict(settings)),
            "setting": f"{settings['simulator']}, {settings['clock']}",
        }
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
            log = log_so_far(self._folder, self._plan, self._planned[flight_id])
            data = log and timeline(log, lambda name: quote(f"{path}/{name}"))
        return Response(json.dumps(data).encode(), "application/json")


def live_server(run: Path) -> LoopbackServer:
    """Return a local server that shows the replay page of a run while it is flown."""
    return LoopbackServer(_Live(RunFolder(run)).respond)
