"""Keeps the drones of one fleet apart, seen from above.

Before a drone flies a step it reserves the ground that the step will cover. No other drone may
plan a step that comes near a reservation.
"""

import math

import numpy as np

from ..core.geometry import Pose
from ..world.assets.mesh import Floats
from ..world.physics.contact import HULL_RADIUS_M

_SEPARATION_M = 2 * HULL_RADIUS_M + 0.45  # two hulls, and room for an error in the heading
_COAST_M = 1.2  # how far a drone goes on after a step at full speed
_MOVING_M = 0.2  # a drone that came this far since its last frame may still be coasting
_POINTS_PER_LINE = 16


class Traffic:
    """Tracks the ground that each drone has reserved, so that their steps do not meet."""

    def __init__(self) -> None:
        self._poses: dict[str, Pose] = {}
        self._coasting: dict[str, Floats] = {}
        self._reserved: dict[str, Floats] = {}

    def update(self, drone: str, pose: Pose) -> None:
        """Note where a drone is now, and release the step that it had reserved."""
        before = self._poses.get(drone, pose)
        moving = math.dist(before.position, pose.position) > _MOVING_M
        self._poses[drone] = pose
        self._coasting[drone] = _line(pose, pose.yaw_deg, _COAST_M if moving else 0.0)
        self._reserved[drone] = self._coasting[drone]

    def reserve(self, drone: str, heading_deg: float, length_m: float) -> bool:
        """Reserve a step if it keeps clear of the other drones, and return whether it does."""
        pose, coasting = self._poses[drone], self._coasting[drone]
        step = _line(pose, heading_deg, length_m)
        # What is left of the last step shifts the new one by anything up to the whole coast.
        covered = np.concatenate([step, step + coasting[-1] - coasting[0]])
        for other, reserved in self._reserved.items():
            if other == drone:
                continue
            # A drone that is too near already may still fly away.
            allowed_m = min(_SEPARATION_M, _gap_m(coasting, reserved) - 1e-6)
            if _gap_m(covered, reserved) < allowed_m:
                return False
        self._reserved[drone] = covered
        return True


def _line(pose: Pose, heading_deg: float, length_m: float) -> Floats:
    """Return points along a straight line from a pose, as north and east."""
    heading = math.radians(heading_deg)
    along_m = np.linspace(0, length_m, _POINTS_PER_LINE)[:, None]
    return np.asarray(pose.position[:2] + along_m * (math.cos(heading), math.sin(heading)))


def _gap_m(some: Floats, others: Floats) -> float:
    return float(np.linalg.norm(some[:, None] - others[None], axis=2).min())
