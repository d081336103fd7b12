"""The embedded drone's dynamics, with the faults of SimpleFlight that AirSim's users meet."""

import math
from dataclasses import dataclass

from ...core.geometry import Pose
from ...world.physics.dynamics import GRAVITY_MPS2, LEVEL_LAG_S, Body, Goal

# SimpleFlight controls the vertical speed along the body's own axis (VelocityController.hpp).
# A leaning body therefore takes a part of its level speed error for a vertical one, and climbs
# whenever it speeds up or slows down. The share is fitted to legs_climb.csv.
LEAN_CLIMB_SHARE = 0.95
MAX_LEAN = math.tan(math.pi / 5.5)  # the limit of its angle controller (Params.hpp)
# The thrust that carries the weight is held in an integrator. It leaks, so the drone sinks slowly.
# It also starts again from nothing when the kind of command changes, so the drone dips.
LEAK_MPS = 0.003
DIP_M, DIP_LAG_S = 0.1, 1.0


@dataclass
class SimpleFlightBody(Body):
    """A drone's body that climbs, sinks and dips as one flown by SimpleFlight does."""

    dip_left_m: float = 0.0
    # The pitch and roll that a teleport gave it. They stay until the motors level the body.
    tilt_deg: tuple[float, float] = (0.0, 0.0)

    @property
    def pose(self) -> Pose:
        """The body's pose, including any tilt that is left from a teleport."""
        pose = super().pose
        return pose._replace(
            pitch_deg=pose.pitch_deg + self.tilt_deg[0], roll_deg=pose.roll_deg + self.tilt_deg[1]
        )

    def step(self, goal: Goal | None, dt_s: float) -> None:
        """Fly towards a goal for one time step. Without a goal the motors are off."""
        if goal:
            north_mps, east_mps, down_mps = goal.velocity_mps
            down_mps += LEAK_MPS + self._dip_mps(dt_s) - self._climb_mps(goal)
            goal = goal._replace(velocity_mps=(north_mps, east_mps, down_mps))
            decay = math.exp(-dt_s / LEVEL_LAG_S)
            self.tilt_deg = (self.tilt_deg[0] * decay, self.tilt_deg[1] * decay)
        super().step(goal, dt_s)

    def _climb_mps(self, goal: Goal) -> float:
        north_error_mps = goal.velocity_mps[0] - self.velocity_mps[0]
        east_error_mps = goal.velocity_mps[1] - self.velocity_mps[1]
        north_lean, east_lean = (
            max(-MAX_LEAN, min(MAX_LEAN, mps2 / GRAVITY_MPS2)) for mps2 in self.level_mps2
        )
        return LEAN_CLIMB_SHARE * (north_error_mps * north_lean + east_error_mps * east_lean)

    def _dip_mps(self, dt_s: float) -> float:
        dip_mps = self.dip_left_m / DIP_LAG_S
        self.dip_left_m -= dip_mps * dt_s
        return dip_mps
