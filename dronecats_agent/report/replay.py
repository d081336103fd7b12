"""Writes the replay page, which is one file that opens offline."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from ..files import reading, save
from .frames import FrameLinks
from .page import render
from .shown_runs import Json, Replay
from .timeline import backdrop, timeline


def write_page(replay: Replay, row_ids: Sequence[str], page: Path) -> str | None:
    """Write the replay page for these flights.

    Return a note that says where the frames are, if they are too many to go in the page.
    """
    chosen = set(row_ids)
    rows = [row for row in replay.rows if row["id"] in chosen]
    flight_ids = {outcome["id"] for row in rows for outcome in row["outcomes"] if outcome}
    links = FrameLinks([run.frame_folders for run in replay.runs], list(flight_ids), page)
    blocks: dict[str, Json] = {}
    with reading(page):
        for number, run in enumerate(replay.runs):
            for planned in run.plan.flights:
                if planned.id in flight_ids and (log := run.log_so_far(planned)):
                    frame_url = partial(links.url, number, planned.id)
                    blocks[f"{number}/{planned.id}"] = timeline(log, frame_url)
        map_names = dict.fromkeys(flight["map"] for flight in blocks.values())
        blocks |= {f"map/{name}": backdrop(name) for name in map_names}
        beside = links.note()
        blocks["index"] = {
            "runs": [run.heading for run in replay.runs],
            "rows": rows,
            "notes": [*replay.notes, beside] if beside else replay.notes,
        }
        save(page, render("replay.html", blocks=blocks, live=False))
    return beside
