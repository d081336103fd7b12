"""How a SimpleFlight quadrotor follows a velocity command.

The constants are fitted to flights recorded from AirSim 1.8.1's own physics, at up to 1.2 m/s.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

from ...core.geometry import Pose, Vec3, wrap_deg

GRAVITY_MPS2 = 9.81
# Level flight is of second order: da/dt = (gain * (goal - v) - a) / lag.
LEVEL_GAIN_PER_S = 1.085
LEVEL_LAG_S = 0.156
VERTICAL_LAG_S = 0.077
YAW_LAG_S = 0.259
MAX_STEP_S = 0.05


class Goal(NamedTuple):
    """The velocity and the yaw rate that a drone is commanded to reach."""

    velocity_mps: Vec3 = (0.0, 0.0, 0.0)  # world frame
    yaw_rate_dps: float = 0.0


def in_world(body_mps: Vec3, yaw_deg: float) -> Vec3:
    """Turn a velocity from the body's frame into the world's, by the heading alone.

    AirSim does this once for each command, with the heading at the command's start.
    """
    cos, sin = math.cos(math.radians(yaw_deg)), math.sin(math.radians(yaw_deg))
    forward, right, down = body_mps
    return (forward * cos - right * sin, forward * sin + right * cos, down)


@dataclass(slots=True)
class Body:
    """The physical state of one drone."""

    position: Vec3
    yaw_deg: float = 0.0
    velocity_mps: Vec3 = (0.0, 0.0, 0.0)
    level_mps2: tuple[float, float] = (0.0, 0.0)
    yaw_rate_dps: float = 0.0

    @property
    def pose(self) -> Pose:
        """The drone's pose. It leans into its acceleration, and the camera leans with it."""
        forward, right, _ = in_world((*self.level_mps2, 0.0), -self.yaw_deg)
        pitch_deg = -math.degrees(math.atan2(forward, GRAVITY_MPS2))
        roll_deg = math.degrees(math.atan2(right, math.hypot(forward, GRAVITY_MPS2)))
        return Pose(self.position, wrap_deg(self.yaw_deg), pitch_deg, roll_deg)

    def step(self, goal: Goal | None, dt_s: float) -> None:
        """Advance the state by one time step. With no goal the motors are off, and it falls."""
        (x, y, z), (vx, vy, vz) = self.position, self.velocity_mps
        level_goal = goal.velocity_mps if goal else (0.0, 0.0)
        dx, vx, ax = _second_order(vx, self.level_mps2[0], level_goal[0], dt_s)
        dy, vy, ay = _second_order(vy, self.level_mps2[1], level_goal[1], dt_s)
        if goal:
            dz, vz = _first_order(vz, goal.velocity_mps[2], VERTICAL_LAG_S, dt_s)
        else:
            dz, vz = (vz + GRAVITY_MPS2 * dt_s / 2) * dt_s, vz + GRAVITY_MPS2 * dt_s
        turned_deg, self.yaw_rate_dps = _first_order(
            self.yaw_rate_dps, goal.yaw_rate_dps if goal else 0.0, YAW_LAG_S, dt_s
        )
        self.position, self.velocity_mps = (x + dx, y + dy, z + dz), (vx, vy, vz)
        self.level_mps2 = (ax, ay)
        self.yaw_deg += turned_deg


def _first_order(rate: float, goal: float, lag_s: float, dt_s: float) -> tuple[float, float]:
    """Return the integral of a rate that follows its goal with a lag, and the new rate."""
    decay = math.exp(-dt_s / lag_s)
    return goal * dt_s + (rate - goal) * lag_s * (1 - decay), goal + (rate - goal) * decay


def _second_order(v: float, a: float, goal: float, dt_s: float) -> Vec3:
    """Return the displacement along one level axis, and the new velocity and acceleration."""
    wanted = LEVEL_GAIN_PER_S * (goal - v - a * dt_s / 2)
    dv, a = _first_order(a, wanted, LEVEL_LAG_S, dt_s)
    return (v + dv / 2) * dt_s, v + dv, a
