"""What the editor's page can ask for. Only `save` and `merge` write, and only to the one file."""

import base64
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ...core.episode import PALETTE, PAPER_TASKS, UNREAL, Episode, Limits, Map, Prop, with_asset
from ...core.errors import InputError, explain
from ...core.file_names import absolute_name
from ...core.geometry import Vec3
from ...core.pictures import as_jpeg
from ...core.vehicle import Simulator
from ...files import reading
from ...vehicles.airsim.simulator import AirSimSimulator
from ...world.assets.props import ASSETS, STAND_INS
from ...world.footprints import footprint, footprints, ground_colour
from ...world.maps import is_known, load_map, map_names
from ...world.world import World
from .. import shapes
from ..check import Checked, check
from ..families import family_names
from ..load import EPISODE_VERSION, EpisodeFile
from ..pair_rules import lone_halves, pair_problems
from ..write import fields_of
from .messages import with_names, with_remedy
from .store import EpisodeStore, merge

Json = dict[str, Any]


class EditorSession:
    """Answers the editor page's calls for one episode file.

    The calls share a simulator, so a caller holds `lock` to make one at a time.
    """

    def __init__(
        self, file: Path, simulator: Simulator, examine: Callable[[Episode, Simulator], Checked]
    ) -> None:
        self._store, self._simulator, self._examine = EpisodeStore(file), simulator, examine
        self._airsim = simulator if isinstance(simulator, AirSimSimulator) else None
        self.lock = threading.Lock()
        self._store.read()  # a file that cannot be edited is refused before the page opens

    def open(self, _: Json) -> Json:
        """Return the file's episodes, and the tasks, colours, assets and maps to choose from."""
        stored = self._store.read()
        own_maps = (
            episode.map for episode in stored.episodes if is_known(self._located(episode.map))
        )
        maps = list(dict.fromkeys([*map_names(), *own_maps]))
        state: Json = {
            "file": self._store.file.name,
            "episodes": [fields_of(episode) for episode in stored.episodes],
            "revision": stored.revision,
            "shapes": {
                "boxes": {asset.lower(): shapes.asset_box(asset) for asset in ASSETS | STAND_INS},
                "unknown_box": shapes.UNKNOWN_BOX,
                "label_assets": shapes.LABEL_ASSETS,
                "attached_m": shapes.ATTACHED_M,
            },
            "limits": Limits().model_dump(),
            "tasks": list(dict.fromkeys([*PAPER_TASKS, *family_names()])),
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
        """Return what the page needs to draw a map from above."""
        is_unreal = request["name"].startswith(UNREAL)
        place = load_map("open" if is_unreal else self._located(request["name"]))
        return {
            "ground": ground_colour(place.ground),
            "origin": None if is_unreal else _origin(place),
            "is_uneven": place.terrain is not None,
            "shapes": [shape._asdict() for shape in footprints(place.props)],
            "fixtures": {prop.name: prop.position for prop in place.props},
        }

    def ground(self, request: Json) -> Json:
        """Return the z of a map's ground at some places, each given as north and east."""
        relief = World(load_map(self._located(request["name"]))).relief
        return {"z": [relief.ground_z(north, east) for north, east in request["places"]]}

    def outline(self, request: Json) -> Json:
        """Return a prop's outline at the origin, facing north. The page moves and turns it."""
        with reading("prop"):
            prop = Prop.model_validate(request | {"position": (0, 0, 0)})
        prop = with_asset(prop, self._located)
        return footprint(prop)._asdict() | {"box": shapes.asset_box(prop.asset)}

    def locate(self, request: Json) -> Json:
        """Return where a drone or an actor is now in AirSim."""
        if self._airsim is None:
            raise InputError("this needs --sim airsim://HOST:PORT")
        pose, landed = self._airsim.locate(request["name"])
        return {"position": pose.position, "yaw_deg": pose.yaw_deg, "landed": landed}

    def preview(self, request: Json) -> Json:
        """Return an episode's problems and first frames. With `fly`, it is test-flown too."""
        try:
            episode = Episode.model_validate(request["episode"])
        except ValidationError as error:
            return {"problems": [with_remedy(with_names(explain(error)))], "frames": []}
        located = episode.with_names(self._located)
        checked = (self._examine if request["fly"] else check)(located, self._simulator)
        frames = [
            {
                "url": "data:image/jpeg;base64," + base64.b64encode(as_jpeg(image)).decode(),
                "box": truth.box,
            }
            for image, truth in checked.first_frames
        ]
        problems = [*checked.problems, *_problems_among_others(episode, request)]
        return {"problems": [with_remedy(problem) for problem in problems], "frames": frames}

    def save(self, request: Json) -> Json:
        """Write the page's episodes, unless the file is no longer the revision that it read."""
        episodes = _episodes_of(request["episodes"])
        return {"revision": self._store.write(episodes, request.get("revision"))}

    def merge(self, request: Json) -> Json:
        """Join the page's changes since its `base` with those in the file, and write the result."""
        stored = self._store.read()
        base = _episodes_of(request["base"]) if request["base"] else ()
        theirs = stored.episodes or base  # a file that is gone has changed no episode
        episodes, renamed = merge(base, theirs, _episodes_of(request["episodes"]))
        if not episodes:
            raise InputError("Not saved: between them, the two sides have removed every episode")
        return {
            "revision": self._store.write(episodes, stored.revision),
            "episodes": [fields_of(episode) for episode in episodes],
            "renamed": renamed,
        }

    def _located(self, name: str) -> str:
        """Return a map's or an asset's name with an absolute path. The page keeps it as written."""
        return absolute_name(name, self._store.file.parent)


def _origin(place: Map) -> Vec3:
    """Return where a new episode starts: at (0, 0), unless the map lies elsewhere."""
    low_x, low_y, high_x, high_y = place.area
    x = 0.0 if low_x <= 0 <= high_x else (low_x + high_x) / 2
    y = 0.0 if low_y <= 0 <= high_y else (low_y + high_y) / 2
    return (x, y, round(World(place).relief.ground_z(x, y), 3))


def _problems_among_others(episode: Episode, request: Json) -> Iterator[str]:
    """Yield what is wrong with an episode's id and its pair, given the file's other episodes."""
    if episode.id.casefold() in (name.strip().casefold() for name in request["other_ids"]):
        yield f"the id {episode.id} is given to two episodes"
    try:
        pair = [episode, *map(Episode.model_validate, request["partners"])]
    except ValidationError:
        yield f"the other episode of the pair {episode.pair} is not valid; open it to see why"
        return
    yield from dict.fromkeys(why for _, why in (*pair_problems(pair), *lone_halves(pair)))


def _episodes_of(fields: Any) -> tuple[Episode, ...]:
    try:
        return EpisodeFile.model_validate({"version": EPISODE_VERSION, "episodes": fields}).episodes
    except ValidationError as error:
        raise InputError(with_remedy(f"Not saved: {with_names(explain(error), fields)}")) from None
