"""A map as the episode generator sees it: free places, free paths, and what a camera sees."""

import math
import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from ..core.camera import PAPER_CAMERA
from ..core.episode import Area, Map, Prop, Start
from ..core.geometry import Vec3, add
from ..world.maps import load_map
from ..world.physics import solids
from ..world.render.renderer import Renderer
from ..world.world import World, actor_of

SUNK_M = 0.3  # how far a slope may cover one end of a thing that stands on it
_START_ROOM_M = (1.8, 1.8, 1.0)  # half sizes round a hovering drone


class Unfit(Exception):
    """This random layout does not make a good episode, so another must be tried."""


def require(condition: object) -> None:
    """Reject the current random layout, by raising `Unfit`, unless the condition holds."""
    if not condition:
        raise Unfit


class Showing(NamedTuple):
    """How well a prop can be seen in a frame."""

    fill: float  # the share of the frame that the box around its visible part covers
    unhidden: float  # the share of its pixels that nothing in front of it hides


def ahead(origin: Vec3, heading_deg: float, distance_m: float) -> Vec3:
    """Return the point at a distance along a heading, at the same height, to the centimetre."""
    heading = math.radians(heading_deg)
    x, y = origin[0] + distance_m * math.cos(heading), origin[1] + distance_m * math.sin(heading)
    return (round(x, 2), round(y, 2), origin[2])


def floor_lowered(start: Start, ground_z: float) -> Start:
    """Return a start that hovers at the same place, from which a drone may descend to this ground.

    A drone's floor is measured from its start, so a start on a hill must lie as low as the goal.
    """
    x, y, z = start.position
    if ground_z <= z:
        return start
    changes = {"position": (x, y, ground_z), "height_m": round(start.height_m + ground_z - z, 2)}
    return start.model_copy(update=changes)


def within(area: Area, point: Vec3) -> bool:
    """Return whether a point lies in an area, whatever its height."""
    return area[0] <= point[0] <= area[2] and area[1] <= point[1] <= area[3]


class Site:
    """A loaded map, on which the generator tests places for props and starts."""

    def __init__(self, name: str) -> None:
        self.name, self.map = name, load_map(name)
        self._renderer = Renderer()
        self._world = World(self.map, camera=self._renderer)
        self._relief = self._world.relief

    def on_ground(self, point: Vec3) -> Vec3:
        """Return the point of the ground that is straight below or above a point."""
        x, y, _ = point
        return (x, y, round(self._relief.ground_z(x, y), 2))

    def anywhere(self, rng: random.Random, area: Area | None = None) -> Vec3:
        """Return a random point on the ground, in the given area or else in the map's area."""
        left, low, right, high = area or self.map.area
        x, y = round(rng.uniform(left, right), 2), round(rng.uniform(low, high), 2)
        return self.on_ground((x, y, 0.0))

    def fits(self, prop: Prop, margin_m: float, sunk_m: float = 0.0) -> bool:
        """Return whether a prop is in the map's area, and clear of solids by this margin.

        A prop stands upright, so on uneven ground one end may be allowed to sink in by `sunk_m`.
        """
        actor = actor_of(prop)
        if self._relief.is_uneven:
            actor.pose = prop.pose._replace(position=add(prop.position, (0.0, 0.0, -sunk_m)))
        free = not solids.solid_in_way(self._world.scene, actor, margin_m)
        top = add(prop.position, (0.0, 0.0, actor.extent[0][2]))
        return free and within(self.map.area, prop.position) and not self._relief.covers(top)

    def can_start(self, start: Start) -> bool:
        """Return whether a start is in the map's area, with free room around the drone."""
        free = not solids.solid_at(self._world.scene, start.hover.position, _START_ROOM_M)
        return free and within(self.map.area, start.position)

    @contextmanager
    def holding(self, props: Sequence[Prop]) -> Iterator[None]:
        """Put props into the world for the duration of a `with` block."""
        for number, prop in enumerate(props):
            self._world.add_prop(f"#{number}", prop)
        try:
            yield
        finally:
            for number in range(len(props)):
                self._world.scene.destroy(f"#{number}")

    def showing(self, start: Start, prop: Prop) -> Showing:
        """Measure how well a prop is seen from a start.

        The prop must belong to the map, or have been added with `holding`.
        """
        camera_pose, scene = PAPER_CAMERA.pose(start.hover), self._world.scene
        name = next(
            name
            for name, actor in scene.actors.items()
            if (actor.asset, actor.pose) == (prop.asset, prop.pose)
        )
        frame = self._renderer.render(scene.packed, camera_pose)
        if (box := frame.box_px(scene.row(name))) is None:
            return Showing(0.0, 0.0)
        pixels = np.count_nonzero(frame.rows == scene.row(name))
        alone = World(Map(version=1, ground="grass"), self.map.ground_z, self._renderer)
        alone.add_prop(name, prop)
        whole = np.count_nonzero(
            self._renderer.render(alone.scene.packed, camera_pose).rows == alone.scene.row(name)
        )
        return Showing(
            (box[2] - box[0]) * (box[3] - box[1]) / math.prod(PAPER_CAMERA.size_px), pixels / whole
        )
