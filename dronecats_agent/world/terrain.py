"""Uneven ground: where the surface of a user's scene is, and what lies under it."""

import numpy as np

from ..core.geometry import Vec3
from .physics import rays
from .scene import Scene

_UP, _DOWN = (0.0, 0.0, -1.0), (0.0, 0.0, 1.0)
_STEEPLY_UP = (_UP, (0.6, 0.0, -0.8), (-0.6, 0.0, -0.8), (0.0, 0.6, -0.8), (0.0, -0.6, -0.8))
_STEP_M = 1e-4  # past one surface, to look for the next
_MOST_LAYERS = 32


class Relief:
    """The terrain in a scene as it is now. A scene may have none."""

    def __init__(self, scene: Scene, level_z: float) -> None:
        """`level_z` is the level ground, which lies wherever the terrain does not."""
        self._packed, self._level_z = scene.packed, level_z
        self._rows = np.flatnonzero([actor.is_terrain for actor in scene.actors.values()])

    @property
    def is_uneven(self) -> bool:
        """Whether the scene has any terrain."""
        return len(self._rows) > 0

    def ground_z(self, x: float, y: float) -> float:
        """Return the z of the ground at a place: the lowest surface there that faces up.

        So it is the floor under a roof, and the top of a slab. If a file's triangles are inside
        out and none faces up, it is the highest surface.
        """
        z = self._level_z
        for _ in range(_MOST_LAYERS):
            hit = self._cast((x, y, z - _STEP_M), _UP)
            if hit is None:
                break
            z -= _STEP_M + hit.distance_m
            if hit.is_from_behind:
                break
        return z

    def covers(self, point: Vec3) -> bool:
        """Return whether a point is under the terrain, or inside it.

        There, every surface overhead is seen from behind, and there is no floor below.
        """
        below = self._cast(point, _DOWN)
        if below and not below.is_from_behind:
            return False
        above = [self._cast(point, direction) for direction in _STEEPLY_UP]
        return all(hit is not None and hit.is_from_behind for hit in above)

    def _cast(self, origin: Vec3, direction: Vec3) -> rays.RayHit | None:
        if not self.is_uneven:
            return None
        return rays.first_hit(self._packed, self._rows, origin, direction)
