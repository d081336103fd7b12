"""Where a step takes a drone, and how far the drone drifts on after it."""

import math
from collections.abc import Iterable

from .controller import Setpoint
from .geometry import Vec3, add

# A drone that is told to stop goes on for as far as it flies in this time. The figure is that of
# AirSim's SimpleFlight, to which the embedded simulator is fitted.
COAST_S = 0.88


def resting_place(position: Vec3, velocity_mps: Vec3) -> Vec3:
    """Return where a drone would stop. Its next step is in effect flown from there."""
    return add(position, (velocity_mps[0] * COAST_S, velocity_mps[1] * COAST_S, 0.0))


def displacement_m(setpoints: Iterable[Setpoint], yaw_deg: float) -> Vec3:
    """Return how far north, east and down these setpoints take a drone that has this heading."""
    total_m = (0.0, 0.0, 0.0)
    for each in setpoints:
        yaw, level_m = math.radians(yaw_deg), each.forward_mps * each.duration_s
        down_m = each.down_mps * each.duration_s
        total_m = add(total_m, (level_m * math.cos(yaw), level_m * math.sin(yaw), down_m))
        yaw_deg += each.yaw_rate_dps * each.duration_s
    return total_m
