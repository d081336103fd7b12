"""From a proposal to the waypoint that is flown, and the measures of a path. All pure."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise

from ..core.geometry import Vec3, add, scaled, subtract
from .records import Constants, Proposal, Source

HOLD_TOOL = "waypoint_adjuster"
TOOLS = ("obstacle_checker", HOLD_TOOL, "trajectory_validation", "localisation")


def towards(origin: Vec3, point: Vec3, most_m: float) -> Vec3:
    distance_m = math.dist(origin, point)
    if distance_m <= most_m:
        return point
    return add(origin, scaled(subtract(point, origin), most_m / distance_m))


def halfway(origin: Vec3, goal: Vec3) -> Vec3:
    """The paper's corrective operator."""
    return towards(origin, goal, math.dist(origin, goal) / 2)


def regulated(
    proposal: Proposal, origin: Vec3, goal: Vec3, constants: Constants
) -> tuple[Vec3, Source]:
    """The hold and the near-goal clamp, which are for the model's own proposals alone."""
    if proposal.waits:
        return origin, "wait"
    if proposal.fallback:
        return proposal.waypoint, "fallback"
    if HOLD_TOOL in proposal.tools:
        return origin, "hold"
    near = math.dist(origin, goal) <= constants.clamp_within_m
    if near and math.dist(origin, proposal.waypoint) > constants.clamp_step_m + 1e-9:
        return towards(origin, proposal.waypoint, constants.clamp_step_m), "clamp"
    return proposal.waypoint, "proposal"


def shielded(
    wanted: tuple[Vec3, Source], hazard: bool, correct: Callable[[], Vec3]
) -> tuple[Vec3, Source]:
    """A correction takes precedence, and nothing is applied to it."""
    return (correct(), "correction") if hazard else wanted


def travelled_m(path: Sequence[Vec3]) -> float:
    return sum(math.dist(a, b) for a, b in pairwise(path))


def projected_m(path: Sequence[Vec3], goal: Vec3) -> float:
    """With the distance still to go, so that stopping early gains nothing."""
    return travelled_m([*path, goal])


def efficiency(path: Sequence[Vec3], goal: Vec3) -> float:
    return min(1.0, math.dist(path[0], goal) / projected_m(path, goal))  # 1 but for rounding
