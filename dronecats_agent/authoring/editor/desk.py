"""What the editor's page can ask for. Only `save` writes, and only to the one file."""

import base64
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ...core.episode import PALETTE, TASKS, UNREAL, Episode, Prop
from ...core.errors import InputError
from ...core.pictures import as_jpeg
from ...core.protocols import Simulator
from ...files import decode_json, reading, save
from ...sim.airsim.simulator import AirSimSimulator
from ...sim.embedded.footprints import footprint, footprints, ground_colour
from ...sim.embedded.props import ASSETS
from ...sim.maps import load_map, map_names
from ..check import Checked, check
from ..load import EpisodeFile, load_episodes
from ..write import as_text, fields_of

Json = dict[str, Any]


class Desk:
    """One request at a time, since they share a simulator."""

    def __init__(
        self, file: Path, simulator: Simulator, examine: Callable[[Episode, Simulator], Checked]
    ) -> None:
        self._file, self._simulator, self._examine = file.resolve(), simulator, examine
        self._airsim = simulator if isinstance(simulator, AirSimSimulator) else None
        self.lock = threading.Lock()
        self._stored, self._schema_url = self._on_disk(), None
        self._episodes: list[Episode] = []
        if self._stored is not None:
            self._episodes = load_episodes(self._file)
            fields = decode_json(self._stored)
            if fields.keys() & {"scene", "tasks"}:
                raise InputError(f"{file} is in a published format, which saving would not keep")
            self._schema_url = fields.get("$schema")

    def _on_disk(self) -> bytes | None:
        with reading(self._file):
            return self._file.read_bytes() if self._file.exists() else None

    def open(self, _: Json) -> Json:
        maps = map_names()
        state = {
            "file": self._file.name,
            "episodes": [fields_of(episode) for episode in self._episodes],
            "tasks": TASKS,
            "colours": list(PALETTE),
            "assets": list(ASSETS),
            "maps": maps,
            "home": "residential",
            "actors": None,
        }
        if self._airsim:
            level, assets, actors = self._airsim.catalogue()
            home = level or f"{UNREAL}level"
            state |= {"assets": assets, "actors": actors, "home": home, "maps": [home]}
        return state

    def map(self, request: Json) -> Json:
        place = load_map("open" if request["name"].startswith(UNREAL) else request["name"])
        return {
            "ground": ground_colour(place.ground),
            "ground_z": place.ground_z,
            "area": place.area,
            "shapes": [shape._asdict() for shape in footprints(place.props)],
            "fixtures": {prop.name: prop.position for prop in place.props},
        }

    def outline(self, request: Json) -> Json:
        """Round the origin and facing north: the page moves and turns it."""
        with reading("prop"):
            return footprint(Prop.model_validate(request | {"position": (0, 0, 0)}))._asdict()

    def locate(self, request: Json) -> Json:
        """A drone or an actor, in AirSim as it is now."""
        if self._airsim is None:
            raise InputError("this needs --sim airsim://HOST:PORT")
        pose, landed = self._airsim.locate(request["name"])
        return {"position": pose.position, "yaw_deg": pose.yaw_deg, "landed": landed}

    def preview(self, request: Json) -> Json:
        with reading("episode"):
            episode = Episode.model_validate(request["episode"])
        problems, captures = (self._examine if request["fly"] else check)(episode, self._simulator)
        frames = [
            {
                "url": "data:image/jpeg;base64," + base64.b64encode(as_jpeg(image)).decode(),
                "box": sighting.box,
            }
            for image, sighting in captures
        ]
        return {"problems": problems, "frames": frames}

    def save(self, request: Json) -> Json:
        with reading("not saved"):
            episodes = EpisodeFile.model_validate({"version": 1, **request}).episodes
        if self._on_disk() != self._stored:
            raise InputError(f"not saved: something else has changed {self._file.name}")
        text = as_text(episodes, self._schema_url)
        save(self._file, text)
        self._stored, self._episodes = text.encode(), list(episodes)
        return {}
