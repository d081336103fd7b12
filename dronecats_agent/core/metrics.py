"""Measures of how a flight went, beside its success. docs/scoring.md defines each."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean
from typing import Literal

from .actions import Go, Rotate
from .camera import Camera
from .episode import Episode
from .geometry import angle_between_deg, distance_to_extent_m, subtract, to_body
from .log import Decision, GroundTruth, Move, Tick
from .pointing import hits
from .progress import Progress
from .success_rules import (
    DroneStep,
)

FailureMode = Literal[
    "declared", "arrived", "oscillated", "grounded", "never_grounded", "timed_out", "collided"
]
OSCILLATION_WINDOW = 20
OSCILLATION_REVERSALS = 10


def spl(episode: Episode, ticks: list[Tick], progress: Progress, radius_m: float) -> float:
    """Return success weighted by path length (Anderson et al., arXiv 1807.06757).

    The path is that of the drone that declared, up to the frame on which it did.
    """
    if progress.outcome != "success":
        return 0.0
    last, drone = progress.reached[-1]
    track = [tick.drones[drone].position for tick in ticks if tick.t <= last.t]
    flown_m = sum(math.dist(a, b) for a, b in pairwise(track))
    shortest_m = episode.shortest_path_m
    if shortest_m is None or radius_m != episode.limits.radius_m:
        captures = (decision.drones[name].capture for decision, name in progress.reached)
        places = [track[0], *(episode.goal(c.position, c.target) for c in captures)]
        # The first leg may end a radius short, and each later one may also begin a radius on.
        legs_m = [math.dist(a, b) for a, b in pairwise(places)]
        shortest_m = max(legs_m[0] - radius_m, 0) + sum(
            max(m - 2 * radius_m, 0) for m in legs_m[1:]
        )
    return min(1.0, shortest_m / flown_m) if flown_m else 1.0


def true_depth_m(truth: GroundTruth, camera: Camera) -> float:
    """Return the true depth of the target's origin, along the camera's optical axis."""
    return to_body(camera.pose(truth.pose), truth.target or truth.position)[0]


def aiming_errors(steps: list[DroneStep], camera: Camera) -> tuple[float | None, float | None]:
    """Return the mean pointing error in degrees, and the mean relative error of depth.

    A fleet is right to send its other drones to other candidates. So its pointing error is that of
    the drone that pointed best.
    """
    errors_deg, depth_errors = defaultdict(list), []
    for step in steps:
        go, truth = step.move.pilots_action, step.move.capture
        if isinstance(go, Go) and truth.box:
            errors_deg[step.drone].append(error_deg := _pointing_error_deg(go, truth, camera))
            if error_deg == 0 and (depth_m := true_depth_m(truth, camera)) > 0.5:
                depth_errors.append(min(abs(go.depth_m / depth_m - 1), 1e6))
    best_deg = min(map(fmean, errors_deg.values()), default=None)
    return best_deg, fmean(depth_errors) if depth_errors else None


def _pointing_error_deg(go: Go, truth: GroundTruth, camera: Camera) -> float:
    """Return the angle between the point and the nearest part of the target's box."""
    assert truth.box is not None
    (x, y), (left, top, right, bottom) = go.point, truth.box
    nearest = (min(max(x, left), right), min(max(y, top), bottom))
    if nearest == go.point:
        return 0.0
    return angle_between_deg(camera.back_project(go.point, 1), camera.back_project(nearest, 1))


def decisive_step(steps: list[DroneStep]) -> DroneStep | None:
    """Return the step at which the navigation error is measured.

    That is the first qualifying declaration, or else the last action. In a fleet it is the step of
    the drone that is nearest to the target.
    """
    if qualifying := [step for step in steps if step.qualifies]:
        return min(qualifying, key=lambda step: (step.t, step.distance_m))
    last = {step.drone: step for step in steps}
    return min(last.values(), key=lambda step: step.distance_m, default=None)


def box_distance_m(decisive: DroneStep, steps: list[DroneStep]) -> float | None:
    """Return the distance to the target's box at the decisive step."""
    measured = [(abs(a.t - decisive.t), e) for a in steps if (e := a.move.capture.extent)]
    truth = decisive.move.capture
    if not measured or truth.target is None:
        return None
    return distance_to_extent_m(subtract(truth.position, truth.target), min(measured)[1])


def failure_mode(steps: list[DroneStep], entered: bool, progress: Progress) -> FailureMode:
    """Return the first mode that fits a flight which has failed."""
    if progress.outcome == "collided":
        return "collided"
    if any(step.declares for step in steps):
        return "declared"
    if entered:
        return "arrived"
    if any(_oscillates(steps, drone) for drone in {step.drone for step in steps}):
        return "oscillated"
    if any(_points_at_target(step.move) for step in steps):
        return "grounded"
    return "never_grounded" if any(step.move.capture.visible for step in steps) else "timed_out"


def _oscillates(steps: list[DroneStep], drone: str) -> bool:
    actions = (step.move.pilots_action for step in steps if step.drone == drone)
    angles = [action.angle_deg for action in actions if isinstance(action, Rotate)]
    reversals = [before * after < 0 for before, after in pairwise(angles)]
    return sum(reversals[-OSCILLATION_WINDOW:]) >= OSCILLATION_REVERSALS


def _points_at_target(move: Move) -> bool:
    return move.capture.box is not None and hits(move.pilots_action, move.capture.box, slack=0)


def copied_share(decisions: Sequence[Decision]) -> float | None:
    """Return the share of a fleet's steps that send every drone to the same image point."""
    replies = ([move.pilots_action for move in d.drones.values()] for d in decisions)
    point_sets = [
        {action.point if isinstance(action, Go) else None for action in actions}
        for actions in replies
        if len(actions) > 1
    ]
    return (
        fmean(len(points) == 1 and None not in points for points in point_sets)
        if point_sets
        else None
    )
