"""Finds a route around the obstacles in one band of heights, on a grid seen from above."""

import math
from collections.abc import Iterable

import cv2
import numpy as np
from numpy.typing import NDArray

from ..core.geometry import Vec3, add

Floats = NDArray[np.float64]
Cell = tuple[int, int]

_CELL_M = 0.4
_MARGIN_M = 30.0
_CLEARANCE_M = 1.15  # the hull, and some room for drift
_OWN_SUPPORT_M = 1.0  # a sign's post does not hide the sign
_LOOKAHEAD_CELLS = 40
_UNREACHED = np.iinfo(np.int32).max
_STEPS = [(dx, dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1) if dx or dy]
_GROWTHS = [cv2.getStructuringElement(shape, (3, 3)) for shape in (cv2.MORPH_CROSS, cv2.MORPH_RECT)]


class Route:
    """Plans where to fly next, on a grid of the obstacles seen from above."""

    def __init__(self, solids: Iterable[Floats], places: list[Vec3]) -> None:
        """Draw the obstacles on a grid that covers `places` with a margin.

        `solids` are arrays of triangles.
        """
        self._low = np.min(places, 0)[:2] - _MARGIN_M
        size_m = np.max(places, 0)[:2] + _MARGIN_M - self._low
        self._cell_m = max(_CELL_M, float(size_m.max()) / 1000)
        self._solid = np.zeros((size_m / self._cell_m).astype(int), np.uint8)
        for triangles in solids:
            cells = np.round((triangles[..., 1::-1] - self._low[::-1]) / self._cell_m)
            if cells.size and cells.max() >= 0 and cells.min() < max(self._solid.shape):
                cv2.polylines(self._solid, list(cells.astype(np.int32, "C")), True, (1,))
        room = cv2.distanceTransform(1 - self._solid, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
        self._tight = room * self._cell_m < _CLEARANCE_M
        self._flooded: tuple[Vec3, NDArray[np.int32]] | None = None

    def next_point(self, position: Vec3, goal: Vec3, reach_m: float) -> tuple[float, float]:
        """Return the point to head for next, as north and east.

        The route leads to within `reach_m` of the goal, with a clear view of it.
        """
        here, there = self._cell(position), self._cell(goal)
        # A drone that has drifted close to something may still leave in a straight line.
        open_way = not self._crosses(self._tight, here, there, 2 * self._cell_m, reach_m)
        if open_way and not self._crosses(self._solid, here, there, 0, _OWN_SUPPORT_M):
            return goal[:2]
        if self._flooded is None or math.dist(self._flooded[0], goal) > reach_m / 3:
            self._flooded = goal, self._flood(there, reach_m)
        path = _descend(self._flooded[1], here)
        seen = [c for c in path if not self._crosses(self._tight, path[0], c, 0, 0)]
        if len(path) < 2:
            return goal[:2]
        x, y = self._low + np.array(seen[-1]) * self._cell_m
        return float(x), float(y)

    def leads_clear(self, position: Vec3, heading_deg: float, length_m: float) -> bool:
        """Return whether a straight line ends in the open and passes through nothing."""
        heading = math.radians(heading_deg)
        end = add(position, (length_m * math.cos(heading), length_m * math.sin(heading), 0.0))
        here, there = self._cell(position), self._cell(end)
        return not self._tight[there] and not self._crosses(self._solid, here, there, 0, 0)

    def _cell(self, point: Vec3) -> Cell:
        cell = np.round((point[:2] - self._low) / self._cell_m)
        x, y = np.clip(cell, 0, np.array(self._solid.shape) - 1)
        return int(x), int(y)

    def _crosses(
        self, mask: NDArray[np.generic], a: Cell, b: Cell, after_m: float, short_m: float
    ) -> bool:
        """Return whether a line meets the mask.

        The first `after_m` and the last `short_m` of the line are left out.
        """
        length = max(math.dist(a, b), 1e-9)
        along = np.arange(after_m / self._cell_m, length - short_m / self._cell_m, 0.3) / length
        x, y = (a[k] + (b[k] - a[k]) * along for k in (0, 1))
        # Rounded both ways, or the line could slip between the cells of a diagonal wall.
        return any(
            mask[np.round(x).astype(int), near(y).astype(int)].any() for near in (np.floor, np.ceil)
        )

    def _flood(self, goal: Cell, reach_m: float) -> NDArray[np.int32]:
        """Return each cell's number of steps to a free cell near the goal that sees it."""
        x, y = np.ogrid[: self._solid.shape[0], : self._solid.shape[1]]
        near = (np.hypot(x - goal[0], y - goal[1]) * self._cell_m <= reach_m) & ~self._tight
        front = np.zeros_like(self._solid)
        for cell in map(tuple, np.argwhere(near)):
            front[cell] = not self._crosses(self._solid, cell, goal, 0, _OWN_SUPPORT_M)
        steps, count = np.full(front.shape, _UNREACHED, np.int32), 0
        unvisited = (~self._tight).astype(np.uint8)
        while front.any():
            steps[front.view(bool)] = count
            unvisited -= front
            # Crosses and squares in turn grow an octagon, which is near enough to a circle.
            front, count = (
                np.bitwise_and(cv2.dilate(front, _GROWTHS[count % 2]), unvisited),
                count + 1,
            )
        return steps


def _descend(steps: NDArray[np.int32], start: Cell) -> list[Cell]:
    """Return a path of falling step counts from the reachable cell nearest to the start."""
    low = np.maximum(np.array(start) - 6, 0)
    around = np.argwhere(steps[low[0] : start[0] + 7, low[1] : start[1] + 7] < _UNREACHED) + low
    if not len(around):
        return []
    x, y = around[np.linalg.norm(around - start, axis=1).argmin()]
    path = [(int(x), int(y))]
    while steps[path[-1]] > 0 and len(path) < _LOOKAHEAD_CELLS:
        x, y = path[-1]
        cells = [(x + dx, y + dy) for dx, dy in _STEPS]
        inside = [c for c in cells if 0 <= c[0] < len(steps) and 0 <= c[1] < steps.shape[1]]
        path.append(min(inside, key=lambda cell: (steps[cell], math.dist(cell, path[-1]))))
    return path
