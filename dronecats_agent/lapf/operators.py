"""Pure functions that turn a proposal into the waypoint that is flown, and measure a path."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise

from ..core.geometry import Vec3, add, scaled, subtract
from .records import Constants, Proposal, Source

HOLD_TOOL = "waypoint_adjuster"
TOOLS = ("obstacle_checker", HOLD_TOOL, "trajectory_validation", "localisation")


def towards(origin: Vec3, point: Vec3, most_m: float) -> Vec3:
    """Return the point reached by going from `origin` towards `point`, for at most `most_m`."""
    distance_m = math.dist(origin, point)
    if distance_m <= most_m:
        return point
    return add(origin, scaled(subtract(point, origin), most_m / distance_m))


def halfway(origin: Vec3, goal: Vec3) -> Vec3:
    """Return the point halfway to the goal. This is the paper's corrective operator."""
    return towards(origin, goal, math.dist(origin, goal) / 2)


def regulated(
    proposal: Proposal, origin: Vec3, goal: Vec3, constants: Constants
) -> tuple[Vec3, Source]:
    """Return the waypoint after the hold and the near-goal clamp, and which rule gave it.

    Both rules apply only to the model's own proposals, and not to a wait or a fallback.
    """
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
    """Return the correction if there is a hazard, and otherwise the wanted waypoint.

    A correction takes precedence, so neither the hold nor the clamp is applied to it.
    """
    return (correct(), "correction") if hazard else wanted


def travelled_m(path: Sequence[Vec3]) -> float:
    """Return the length of a path."""
    return sum(math.dist(a, b) for a, b in pairwise(path))


def projected_m(path: Sequence[Vec3], goal: Vec3) -> float:
    """Return a path's length plus the distance still to go, so stopping early gains nothing."""
    return travelled_m([*path, goal])


def efficiency(path: Sequence[Vec3], goal: Vec3) -> float:
    """Return the straight distance from start to goal, divided by the projected path length."""
    return min(1.0, math.dist(path[0], goal) / projected_m(path, goal))  # rounding can exceed 1
