"""Finding a clear way among measured points. LAPF's shield and `--assist shield` both use this."""

import math
from collections.abc import Callable, Iterable
from itertools import product
from typing import NamedTuple

import numpy as np

from .geometry import Vec3
from .vehicle import Points

_CLIMB_COST = 1.5  # a degree of climb counts as this many degrees of turn


class Detour(NamedTuple):
    """A change of course."""

    turn_deg: float  # positive is to the right
    climb_deg: float  # positive is up

    def direction(self, wanted: Vec3) -> Vec3:
        """Return the unit vector that differs from the wanted way by this turn and this climb."""
        north, east, down = wanted
        heading = math.atan2(east, north) + math.radians(self.turn_deg)
        rise = math.atan2(-down, math.hypot(north, east)) + math.radians(self.climb_deg)
        level = math.cos(rise)
        return (level * math.cos(heading), level * math.sin(heading), -math.sin(rise))


def detours(turns_deg: Iterable[float], climbs_deg: Iterable[float]) -> list[Detour]:
    """Return each combination of a turn and a climb, with the smallest change of course first."""
    combinations = (Detour(*each) for each in product(turns_deg, climbs_deg))
    return sorted(combinations, key=lambda d: math.hypot(d.turn_deg, _CLIMB_COST * d.climb_deg))


def clearance_m(offsets: Points, way: Vec3) -> float | None:
    """Return the least distance from some points to a straight path that begins at their origin.

    Only points that the path would bring nearer count. If there are none, the result is None.
    """
    along = offsets @ way
    if not (ahead := along > 0).any():
        return None
    share = np.minimum(along[ahead] / np.dot(way, way), 1)
    return float(np.linalg.norm(offsets[ahead] - share[:, None] * way, axis=1).min())


def is_clear(offsets: Points, way: Vec3, safe_m: float) -> bool:
    """Return whether a straight path keeps more than this distance from the points."""
    room_m = clearance_m(offsets, way)
    return room_m is None or room_m > safe_m


def first_clear[Choice](
    choices: Iterable[Choice], way_of: Callable[[Choice], Vec3], offsets: Points, safe_m: float
) -> Choice | None:
    """Return the first choice whose path is clear, or None if there is none."""
    return next((each for each in choices if is_clear(offsets, way_of(each), safe_m)), None)
