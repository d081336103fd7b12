"""A map as the episode generator sees it: free places, free paths, and what a camera sees."""

import math
import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from ..core.camera import PAPER_CAMERA
from ..core.episode import Area, Map, Prop, Start
from ..core.geometry import Vec3
from ..world.maps import load_map
from ..world.physics import solids
from ..world.render.renderer import Renderer
from ..world.world import World, actor_of

_START_ROOM_M = (1.8, 1.8, 1.0)  # half sizes round a hovering drone


class Unfit(Exception):
    """This draw does not make a good episode; draw again."""


def require(condition: object) -> None:
    if not condition:
        raise Unfit


class Showing(NamedTuple):
    fill: float  # of the frame, by the box round what shows
    unhidden: float  # of the pixels that it would have with nothing in front


def ahead(origin: Vec3, heading_deg: float, distance_m: float) -> Vec3:
    heading = math.radians(heading_deg)
    x, y = origin[0] + distance_m * math.cos(heading), origin[1] + distance_m * math.sin(heading)
    return (round(x, 2), round(y, 2), origin[2])


def within(area: Area, point: Vec3) -> bool:
    return area[0] <= point[0] <= area[2] and area[1] <= point[1] <= area[3]


class Site:
    def __init__(self, name: str) -> None:
        self.name, self.map = name, load_map(name)
        self._camera = Renderer()
        self._world = World(self.map, camera=self._camera)

    def anywhere(self, rng: random.Random, area: Area | None = None) -> Vec3:
        left, low, right, high = area or self.map.area
        return (
            round(rng.uniform(left, right), 2),
            round(rng.uniform(low, high), 2),
            self.map.ground_z,
        )

    def fits(self, prop: Prop, margin_m: float) -> bool:
        free = not solids.solid_in_way(self._world.scene, actor_of(prop), margin_m)
        return free and within(self.map.area, prop.position)

    def can_start(self, start: Start) -> bool:
        free = not solids.solid_at(self._world.scene, start.hover.position, _START_ROOM_M)
        return free and within(self.map.area, start.position)

    @contextmanager
    def holding(self, props: Sequence[Prop]) -> Iterator[None]:
        for number, prop in enumerate(props):
            self._world.add_prop(f"#{number}", prop)
        try:
            yield
        finally:
            for number in range(len(props)):
                self._world.scene.destroy(f"#{number}")

    def showing(self, start: Start, prop: Prop) -> Showing:
        """Of one of the map's props, or of one that is being held."""
        lens, scene = PAPER_CAMERA.pose(start.hover), self._world.scene
        name = next(
            name
            for name, actor in scene.actors.items()
            if (actor.asset, actor.pose) == (prop.asset, prop.pose)
        )
        frame = self._camera.render(scene.packed, lens)
        if (box := frame.box_px(scene.row(name))) is None:
            return Showing(0.0, 0.0)
        pixels = np.count_nonzero(frame.rows == scene.row(name))
        alone = World(Map(version=1, ground="grass"), self.map.ground_z, self._camera)
        alone.add_prop(name, prop)
        whole = np.count_nonzero(
            self._camera.render(alone.scene.packed, lens).rows == alone.scene.row(name)
        )
        return Showing(
            (box[2] - box[0]) * (box[3] - box[1]) / math.prod(PAPER_CAMERA.size_px), pixels / whole
        )
