"""Uses of a point cloud: the summary for the model, and the closed loop's shield."""

import math
from functools import partial

import numpy as np

from ..core import avoidance
from ..core.geometry import Vec3, add, scaled, subtract
from ..core.vehicle import Points
from .records import Constants, Lidar

_COMPASS = (
    "north",
    "north-east",
    "east",
    "south-east",
    "south",
    "south-west",
    "west",
    "north-west",
)
_BEAM_SLOPE = 0.7  # the paper's LiDAR looks about 35 degrees either side of straight down
_FORESIGHT_M = 55.0
_LEVEL_M = 3.0
_DETOURS = avoidance.detours(range(-150, 151, 3), (0, 5, 10, 20, 30, 45))


def summary(body: Points) -> Lidar:
    """Summarise LiDAR returns in the sensor's frame: forward, right, and down the boresight."""
    if not len(body):
        return Lidar(returns=0)
    ranges_m = np.linalg.norm(body, axis=1)
    low, high = body.min(0).round(2).tolist(), body.max(0).round(2).tolist()
    return Lidar(
        returns=len(body),
        clearance_m=low[2],
        nearest_m=round(float(ranges_m.min()), 2),
        farthest_m=round(float(ranges_m.max()), 2),
        forward_m=(low[0], high[0]),
        right_m=(low[1], high[1]),
    )


def all_round_summary(offsets: Points, yaw_deg: float) -> Lidar:
    """Summarise LiDAR returns on every side, given as offsets along the world's axes.

    The result describes the returns below the drone, and the nearest one at about the drone's
    height in each compass direction.
    """
    level_m = np.hypot(offsets[:, 0], offsets[:, 1])
    cos, sin = math.cos(math.radians(yaw_deg)), math.sin(math.radians(yaw_deg))
    below = offsets[level_m < _BEAM_SLOPE * offsets[:, 2]] @ [
        [cos, -sin, 0],
        [sin, cos, 0],
        [0, 0, 1],
    ]
    beside = np.abs(offsets[:, 2]) < _LEVEL_M
    sectors = np.round(np.arctan2(offsets[beside, 1], offsets[beside, 0]) / (np.pi / 4)) % 8
    around_m = {
        _COMPASS[int(sector)]: round(float(level_m[beside][sectors == sector].min()), 1)
        for sector in np.unique(sectors)
    }
    return summary(below).model_copy(update={"around_m": around_m})


def swerve(offsets: Points, origin: Vec3, wanted: Vec3, top_z: float, constants: Constants) -> Vec3:
    """Return a waypoint one leg away, by the smallest turn or climb that gives a clear path.

    The change is measured from the direction to `wanted`. If no path is clear, return `origin`.
    """
    left_m = math.dist(origin, wanted)
    leg_m = min(constants.leg_m, left_m)
    directions = [
        direction
        for detour in _DETOURS
        for direction in [detour.direction(subtract(wanted, origin))]
        if not detour.climb_deg or origin[2] + direction[2] * leg_m >= top_z
    ]
    # A way that stays clear beyond the leg is better, but among close walls there may be none.
    for look_m in (min(_FORESIGHT_M, left_m), leg_m):
        near = offsets[np.linalg.norm(offsets, axis=1) < look_m + constants.safe_m + 1]
        way_of = partial(scaled, factor=look_m)
        if direction := avoidance.first_clear(directions, way_of, near, constants.safe_m):
            return add(origin, scaled(direction, leg_m))
    return origin
