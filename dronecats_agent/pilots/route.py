"""The oracle's way to one goal, for one drone."""

import math
from itertools import accumulate

from ..core.geometry import Vec3, add, scaled, subtract
from ..world.navigation.free_space import Arrival, FreeSpace

WANTED_CLEARANCE_M = 1.8
STEEPEST_SLOPE = 0.55  # a point at the top of the paper's frame gives 0.56
_LOOKAHEAD_CELLS = 24
_CUT_CORNER_M = 0.15  # a short cut may pass this much nearer to a solid than the path does
_ASTRAY_CELLS = 5


class Route:
    """It keeps a path for as long as the drone and its goal stay near it."""

    def __init__(self, space: FreeSpace) -> None:
        self._space = space
        self._path: list[Vec3] = []
        self._planned_for: Vec3 | None = None

    def next_point(self, here: Vec3, arrival: Arrival) -> Vec3:
        """Return the point to head for now. If there is no path, that is the goal's own side."""
        space, end = self._space, _straight_arrival(here, arrival)
        is_open = space.clearance_m(here, end) >= WANTED_CLEARANCE_M
        if is_open and _slope(here, end) <= STEEPEST_SLOPE and space.shows(end, arrival.goal):
            return end
        ahead = self._path_ahead(here, arrival)[:_LOOKAHEAD_CELLS]
        if len(ahead) < 2:
            return end
        clearances_m = accumulate((space.clearance_m(p, p) for p in (here, *ahead)), min)
        for point, least_m in reversed(list(zip(ahead, list(clearances_m)[1:], strict=True))):
            needed_m = min(least_m, WANTED_CLEARANCE_M) - _CUT_CORNER_M
            if space.clearance_m(here, point) >= needed_m and _slope(here, point) <= STEEPEST_SLOPE:
                return point
        return ahead[min(3, len(ahead) - 1)]

    def _path_ahead(self, here: Vec3, arrival: Arrival) -> list[Vec3]:
        gaps_m = [math.dist(here, point) for point in self._path]
        is_astray = bool(gaps_m) and min(gaps_m) > _ASTRAY_CELLS * self._space.cell_m
        moved_m = math.dist(self._planned_for, arrival.goal) if self._planned_for else math.inf
        if is_astray or moved_m > arrival.reach_m / 3:
            self._path = self._space.path(here, arrival, WANTED_CLEARANCE_M)
            self._planned_for = arrival.goal
        elif gaps_m:
            del self._path[: gaps_m.index(min(gaps_m))]
        return self._path[1:]


def _straight_arrival(here: Vec3, arrival: Arrival) -> Vec3:
    """Return where a straight flight would end: short of the goal, and near its height."""
    goal, level_m = arrival.goal, max(math.dist(here[:2], arrival.goal[:2]), 1e-9)
    x, y, _ = add(here, scaled(subtract(goal, here), max(level_m - arrival.reach_m, 1.0) / level_m))
    slack_m = arrival.height_slack_m
    return (x, y, min(max(here[2], goal[2] - slack_m), goal[2] + slack_m))


def _slope(a: Vec3, b: Vec3) -> float:
    return abs(b[2] - a[2]) / max(math.dist(a[:2], b[:2]), 1e-9)
