"""A memory of the obstacles around a drone, which is wider than its view of things near by."""

import numpy as np

from ...core.geometry import axes
from ...core.vehicle import Points
from .protocols import Sensed

_MEMORY_M = 14.0  # what is farther from the camera is forgotten
_CELL_M = 0.15  # one point is kept in each cube of this size
_GROUND_M = 0.05  # the controller keeps the drone off level ground


class ObstacleMemory:
    """The points that a depth camera has lately seen, in the world's frame."""

    def __init__(self, ground_z: float) -> None:
        self._ground_z = ground_z
        self.points: Points = np.empty((0, 3))

    def add(self, sensed: Sensed) -> None:
        """Add what a frame shows, and forget what it shows to have gone."""
        cloud, eye = sensed.cloud, sensed.camera_pose
        ahead = (self.points - eye.position) @ np.array(axes(eye)).T
        depth_m = np.maximum(ahead[:, 0], 1e-6)
        (_, left, top), (_, right, bottom) = cloud.rays[0, 0], cloud.rays[-1, -1]
        across = (ahead[:, 1] / depth_m - left) / (right - left)
        down = (ahead[:, 2] / depth_m - top) / (bottom - top)
        in_view = (np.abs(across - 0.5) <= 0.5) & (np.abs(down - 0.5) <= 0.5)
        rows, columns = cloud.depth_m.shape
        cells = (
            np.rint(down[in_view] * (rows - 1)).astype(int),
            np.rint(across[in_view] * (columns - 1)).astype(int),
        )
        is_kept = np.linalg.norm(ahead, axis=1) < _MEMORY_M
        is_kept[in_view] &= cloud.depth_m[cells] < depth_m[in_view] - _CELL_M  # now hidden
        seen = cloud.positions[cloud.depth_m < _MEMORY_M]
        seen = seen[np.abs(seen[:, 2] - self._ground_z) > _GROUND_M]
        self.points = _thinned(np.concatenate([seen, self.points[is_kept]]))


def _thinned(points: Points) -> Points:
    if not len(points):
        return points
    cells = ((points - points.min(axis=0)) / _CELL_M).astype(int)
    _, firsts = np.unique(np.ravel_multi_index(cells.T, cells.max(axis=0) + 1), return_index=True)
    return points[firsts]
