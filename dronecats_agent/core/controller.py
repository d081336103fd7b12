"""Turns an action into timed setpoints in the body frame (the paper's appendix A.2)."""

import math
from collections.abc import Iterable
from typing import Literal

from .actions import Action, Go, Rotate
from .camera import Camera
from .episode import Limits
from .geometry import Pose, wrap_deg
from .record import Record

YAW_RATE_DPS = 60.0
TURN_THRESHOLD_DEG = 8.0
# On SimpleFlight a move sent straight after a 45 degree turn flies 15 degrees off course;
# after this rest it is within 1.
REST_S = 0.75
MOVE_S = 2.5
LEVEL_SLOPE = 0.15
SLOW_FACTOR = 0.6


class Setpoint(Record):
    """Velocities to hold for some time, along the heading that the drone has when they begin."""

    kind: Literal["turn", "rest", "move", "hover"]
    duration_s: float
    forward_mps: float = 0.0
    down_mps: float = 0.0
    yaw_rate_dps: float = 0.0


HOVER = Setpoint(kind="hover", duration_s=MOVE_S)


def plan(
    action: Action, captured: Pose, current: Pose, limits: Limits, ground_z: float, camera: Camera
) -> tuple[Setpoint, ...]:
    """Return the setpoints that carry out an action.

    The action was chosen on a frame taken at the pose `captured`. If the drone has turned since
    then, the turn to the point is corrected for that.
    """
    if isinstance(action, Rotate) and action.angle_deg:
        return turn(action.angle_deg)
    if not isinstance(action, Go):
        return (HOVER,)
    # The direction is taken at a depth of 1 m, so that an absurd depth cannot overflow.
    forward, right, down = camera.direction(action.point)
    turned_deg = current.yaw_deg - captured.yaw_deg
    bearing_deg = wrap_deg(math.degrees(math.atan2(right, forward)) - turned_deg)
    aim = turn(bearing_deg) if abs(bearing_deg) > TURN_THRESHOLD_DEG else ()
    if action.depth_m < limits.stop_depth_m:
        return (*aim, HOVER)

    level = math.hypot(forward, right)
    if abs(down) < LEVEL_SLOPE * level:
        down = 0.0
    depth_m = action.depth_m * (SLOW_FACTOR if action.depth_m < limits.slow_depth_m else 1.0)
    depth_m = min(depth_m, limits.step_cap_m / math.hypot(level, down))
    room_below_m = ground_z - limits.floor_m - current.position[2]
    down_m = max(-limits.step_cap_m, min(down * depth_m, room_below_m))
    # A climb back above the floor counts towards the step cap too.
    level_m = min(level * depth_m, math.sqrt(limits.step_cap_m**2 - down_m**2))
    move = Setpoint(
        kind="move", duration_s=MOVE_S, forward_mps=level_m / MOVE_S, down_mps=down_m / MOVE_S
    )
    return (*aim, move)


def duration_s(setpoints: Iterable[Setpoint]) -> float:
    """Return how long these setpoints take in total."""
    return sum(setpoint.duration_s for setpoint in setpoints)


def turning_s(setpoints: Iterable[Setpoint]) -> float:
    """Return how long these setpoints spend on turns, and on the rests after them."""
    return duration_s(s for s in setpoints if s.kind in ("turn", "rest"))


def turn(angle_deg: float, rest_s: float = REST_S) -> tuple[Setpoint, Setpoint]:
    """Return the setpoints for a turn on the spot and a rest. The angle must not be zero."""
    rate_dps = math.copysign(YAW_RATE_DPS, angle_deg)
    return (
        Setpoint(kind="turn", duration_s=angle_deg / rate_dps, yaw_rate_dps=rate_dps),
        Setpoint(kind="rest", duration_s=rest_s),
    )
