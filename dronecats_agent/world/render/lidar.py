"""A LiDAR that sees all round: the depths of six small square views."""

import numpy as np

from ...core.camera import Camera
from ...core.geometry import Pose, Vec3
from ...core.vehicle import Points
from ..scene import Scene
from . import raster
from .renderer import view_of

RANGE_M = 60.0
_SIDE_PX = 80  # a return each 1.4 degrees at most, so half a metre apart at 20 m
_FACES = ((0, 0), (90, 0), (180, 0), (270, 0), (0, 90), (0, -90))  # yaw and pitch


def returns(scene: Scene, origin: Vec3, carrier: str) -> Points:
    """Return the points in the world that a LiDAR at `origin` measures, ignoring its carrier."""
    packed = scene.packed
    rows = packed.near(origin, RANGE_M, but=carrier)
    ids, found = np.empty((_SIDE_PX, _SIDE_PX), np.int32), []
    for yaw_deg, pitch_deg in _FACES:
        view = view_of(Pose(origin, yaw_deg, pitch_deg), Camera(_SIDE_PX, _SIDE_PX, 90.0))
        nearness = np.zeros(ids.shape, np.float32)
        raster.draw_actors(nearness, ids, packed, view, rows)
        y, x = np.nonzero(nearness > 1 / RANGE_M)
        rays = np.column_stack([x, y, np.ones(len(x))]) @ np.linalg.inv(view[:, :3]).T
        found.append(rays / nearness[y, x, None])
    offsets = np.concatenate(found)
    return np.asarray(offsets[np.linalg.norm(offsets, axis=1) < RANGE_M] + origin)
