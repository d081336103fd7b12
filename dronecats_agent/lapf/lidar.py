"""Uses of a point cloud: the summary for the model, and the closed loop's shield."""

import math
from itertools import product

import numpy as np

from ..core.geometry import Vec3, add, heading_deg, scaled, subtract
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
# A correction tries these, the least change of course first.
_TURNS_DEG, _CLIMBS_DEG = range(-150, 151, 3), (0, 5, 10, 20, 30, 45)
_SWERVES = sorted(product(_TURNS_DEG, _CLIMBS_DEG), key=lambda s: math.hypot(s[0], 1.5 * s[1]))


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


def clearance_m(offsets: Points, way: Vec3) -> float | None:
    """Return the least distance from the returns to a straight path from the sensor.

    Only returns that the path would bring nearer count. If there are none, the result is None.
    """
    along = offsets @ way
    if not (ahead := along > 0).any():
        return None
    share = np.minimum(along[ahead] / np.dot(way, way), 1)
    return float(np.linalg.norm(offsets[ahead] - share[:, None] * way, axis=1).min())


def swerve(offsets: Points, origin: Vec3, wanted: Vec3, top_z: float, constants: Constants) -> Vec3:
    """Return a waypoint one leg away, by the smallest turn or climb that gives a clear path.

    The change is measured from the direction to `wanted`. If no path is clear, return `origin`.
    """
    left_m = math.dist(origin, wanted)
    leg_m = min(constants.leg_m, left_m)
    north, east, down = subtract(wanted, origin)
    course_deg, slope = heading_deg(origin, wanted), math.atan2(-down, math.hypot(north, east))
    # A way that stays clear beyond the leg is better, but among close walls there may be none.
    for look_m in (min(_FORESIGHT_M, left_m), leg_m):
        near = offsets[np.linalg.norm(offsets, axis=1) < look_m + constants.safe_m + 1]
        for turn_deg, climb_deg in _SWERVES:
            heading, rise = math.radians(course_deg + turn_deg), slope + math.radians(climb_deg)
            level = math.cos(rise)
            direction = (level * math.cos(heading), level * math.sin(heading), -math.sin(rise))
            waypoint = add(origin, scaled(direction, leg_m))
            if climb_deg and waypoint[2] < top_z:
                continue
            room_m = clearance_m(near, scaled(direction, look_m))
            if room_m is None or room_m > constants.safe_m:
                return waypoint
    return origin
