"""A grid of the room that a drone has among a scene's props, and paths through it."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from ...core.episode import Limits, Prop
from ...core.geometry import Vec3
from ..assets.mesh import Floats
from ..catalogue import is_model
from ..physics.contact import HULL_RADIUS_M
from ..world import actor_of
from . import kernels

LEAST_CLEARANCE_M = HULL_RADIUS_M + 0.2  # the grid is coarse, so the hull alone is not enough
_MOST_CLEARANCE_M = 2.4  # more room than this makes no difference
_HEIGHT_WEIGHT = 1.6  # the hull is flat, so a gap above or below it counts for more
_ROAD_HEIGHT_M = 0.2  # anything lower is part of the ground
_MOST_CELLS_A_SIDE = 500
_OWN_SUPPORT_M = 1.0  # a sign's post does not hide the sign
# As shares of the success radius, which is what sets the scale of a scene.
_CELL, _MARGIN, _HEADROOM = 0.08, 4.0, 1.2


class Arrival(NamedTuple):
    """The places at which a path may end: near a goal, with a clear view of it."""

    goal: Vec3
    reach_m: float
    height_slack_m: float  # how far above or below the goal


class FreeSpace:
    """The distance to the nearest solid at each point round some places."""

    def __init__(
        self, props: Iterable[Prop], places: Sequence[Vec3], ground_z: float, limits: Limits
    ) -> None:
        """Map the props that stand still. The drone may not fly under the limits' floor."""
        margin_m, points = _MARGIN * limits.radius_m, np.array(places)
        low, high = points.min(0)[:2] - margin_m, points.max(0)[:2] + margin_m
        top_m = max(ground_z - points[:, 2].min(), limits.floor_m) + _HEADROOM * limits.radius_m
        longest_m = max(*(high - low), 10 * top_m)
        self.cell_m = max(_CELL * limits.radius_m, float(longest_m) / _MOST_CELLS_A_SIDE)
        self._origin = np.array([*low, ground_z])
        self._floor_layer = math.ceil(limits.floor_m / self.cell_m)
        shape = np.array([top_m, *(high - low)]) / self.cell_m + 2
        self._solid = np.zeros(shape.astype(int), np.uint8)
        band_z = (ground_z - top_m, ground_z - _ROAD_HEIGHT_M)
        for actor in (actor_of(prop) for prop in props if prop.motion is None):
            outside_m = np.maximum(low - actor.pose.position[:2], actor.pose.position[:2] - high)
            if outside_m.max() < actor.reach_m:
                triangles = self._in_cells(actor.triangles(band_z))
                if is_model(actor.asset):
                    triangles = _within(triangles, self._solid.shape)
                kernels.mark_triangles(self._solid, triangles)
        self._clearance_m = _clearances_m(self._solid, self.cell_m)

    def clearance_m(self, a: Vec3, b: Vec3) -> float:
        """Return the least distance from a straight line to any solid."""
        return float(self._clearance_m[self._cells_along(a, b)].min())

    def shows(self, eye: Vec3, goal: Vec3) -> bool:
        """Return whether no solid lies between an eye and a goal."""
        share = max(0.0, 1 - _OWN_SUPPORT_M / max(math.dist(eye, goal), 1e-9))
        end = np.add(eye, np.subtract(goal, eye) * share)
        return not self._solid[self._cells_along(eye, end)].any()

    def path(self, start: Vec3, arrival: Arrival, wanted_clearance_m: float) -> list[Vec3]:
        """Return the points of a short path that keeps its distance where it can, or no points."""
        floor, goal = self._floor_layer, self._in_cells(np.array(arrival.goal))
        first = np.array([index[0] for index in self._cells_along(start, start)])
        first[0] = max(first[0] - floor, 0)
        cells = kernels.search(
            self._clearance_m[floor:],
            self._arrival_cells(arrival)[floor:],
            first,
            goal - (floor, 0, 0),
            arrival.reach_m / self.cell_m,
            LEAST_CLEARANCE_M,
            wanted_clearance_m,
            kernels.STEPS,
        )
        return [self._position(cell) for cell in np.add(cells[::-1], (floor, 0, 0))]

    def _arrival_cells(self, arrival: Arrival) -> kernels.Mask:
        goal, reach = self._in_cells(np.array(arrival.goal)), arrival.reach_m / self.cell_m
        low = np.maximum(goal - reach, (self._floor_layer, 0, 0)).astype(int)
        high = np.minimum(goal + reach + 1, self._solid.shape).astype(int)
        cells = np.indices(np.maximum(high - low, 0)).reshape(3, -1).T + low
        # A goal near the ground is lower than the drone may fly.
        height = np.abs(cells[:, 0] - max(goal[0], self._floor_layer))
        cells = cells[
            (np.linalg.norm(cells - goal, axis=1) <= reach)
            & (height <= arrival.height_slack_m / self.cell_m + 0.5)
        ]
        offsets = goal - cells
        lengths = np.maximum(np.linalg.norm(offsets, axis=1, keepdims=True), 1e-9)
        seen_share = np.maximum(0, 1 - _OWN_SUPPORT_M / self.cell_m / lengths)
        shares = np.linspace(0, 1, 2 * math.ceil(reach))[:, None, None]
        is_hidden = self._solid[self._indices(cells + shares * seen_share * offsets)].any(0)
        mask = np.zeros_like(self._solid)
        mask[tuple(cells[~is_hidden].T)] = 1
        return mask

    def _in_cells(self, points: Floats) -> Floats:
        """Turn north, east and down in metres into height, north and east in cells."""
        cells = (points - self._origin)[..., [2, 0, 1]] * (-1, 1, 1) / self.cell_m
        return np.ascontiguousarray(cells)

    def _position(self, cell: kernels.Cells) -> Vec3:
        x, y, z = (self._origin + cell[[1, 2, 0]] * (1, 1, -1) * self.cell_m).tolist()
        return (x, y, z)

    def _cells_along(self, a: Vec3, b: Vec3 | Floats) -> tuple[kernels.Cells, ...]:
        count = 2 + int(3 * math.dist(a, b) / self.cell_m)
        return self._indices(self._in_cells(np.linspace(a, b, count)))

    def _indices(self, cells: Floats) -> tuple[kernels.Cells, ...]:
        inside = np.clip(np.round(cells), 0, np.array(self._solid.shape) - 1).astype(np.int64)
        return tuple(np.moveaxis(inside, -1, 0))


def _within(triangles: Floats, shape: tuple[int, ...]) -> Floats:
    """Return the parts of triangles that reach into the grid, since one may be kilometres wide."""
    found = [triangles[:0]]
    while len(triangles):
        a, b, c = triangles.swapaxes(0, 1)
        low, high = np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)
        is_near = ((high > -1) & (low < shape)).all(1)
        is_large = (high - low > _MOST_CELLS_A_SIDE).any(1)
        found.append(triangles[is_near & ~is_large])
        a, b, c = triangles[is_near & is_large].swapaxes(0, 1)
        ab, bc, ca = (a + b) / 2, (b + c) / 2, (c + a) / 2
        quarters = ((a, ab, ca), (ab, b, bc), (ca, bc, c), (ab, bc, ca))
        triangles = np.concatenate([np.stack(corners, axis=1) for corners in quarters])
    return np.concatenate(found)


def _clearances_m(solid: kernels.Mask, cell_m: float) -> np.ndarray:
    """Return each cell's distance to a solid: first within its layer, then across layers."""
    squares = np.full(solid.shape, _MOST_CLEARANCE_M**2, np.float32)
    for index in np.flatnonzero(solid.any((1, 2))).tolist():
        level_m = cell_m * cv2.distanceTransform(1 - solid[index], cv2.DIST_L2, cv2.DIST_MASK_5)
        level_squares = np.square(level_m, dtype=np.float32)
        reach = int(_MOST_CLEARANCE_M / (_HEIGHT_WEIGHT * cell_m))
        for other in range(max(0, index - reach), min(len(solid), index + reach + 1)):
            gap_square = float((other - index) * cell_m * _HEIGHT_WEIGHT) ** 2
            np.minimum(squares[other], level_squares + gap_square, out=squares[other])
    return np.sqrt(squares, out=squares)
