"""LAPF's loop: perceive, recall, plan, shield, act, reflect."""

import math
from collections import deque
from collections.abc import Iterator
from functools import partial

from ..core.geometry import Vec3
from .operators import projected_m, regulated, shielded, towards
from .planners import Planner, Situation, reflection_in, xyz
from .records import Constants, Route, Step
from .world import World

_REPLAY_PACE = 0.9  # of the step budget, for a script or a fallback to cover the route in


def navigate(
    route: Route, world: World, planner: Planner, constants: Constants, shield: bool
) -> Iterator[tuple[Step, bytes]]:
    """Fly a route with a planner, and yield each step with the JPEG frame that was seen in it."""
    path, goal = [route.start], route.goal
    memory: deque[Step] = deque(maxlen=constants.memory)
    trend: deque[float] = deque(maxlen=constants.window)
    pace_m = math.dist(route.start, goal) / (_REPLAY_PACE * constants.steps)
    stride_m = math.inf if world.ends_on_arrival else pace_m
    for number in range(1, constants.steps + 1):
        origin, sensed = path[-1], world.sense(number)
        situation = Situation(
            number, origin, goal, sensed, world.leg_m, stride_m, [*memory], [*trend]
        )
        proposal, calls = planner.propose(situation)
        wanted, source = regulated(proposal, origin, goal, constants)
        # The checker runs whether or not the model named it. It looks all the way to the
        # waypoint, though only one leg is flown, so that a detour begins early and gently.
        clearance_m = world.clearance_m(origin, wanted)
        correct = partial(world.correction, origin, wanted)
        wanted = towards(origin, wanted, world.leg_m)
        hazard = clearance_m is not None and clearance_m <= constants.safe_m
        # The paper's correction flies towards the goal, which an unusable reply must not earn.
        corrects = hazard and shield and not proposal.waits
        waypoint, source = shielded((wanted, source), corrects, correct)
        track, contact = world.travel(waypoint)
        path += track
        step = Step(
            number=number,
            frame=f"frames/{number:04d}.jpg",
            pose=sensed.pose,
            lidar=sensed.lidar,
            origin=origin,
            proposal=proposal,
            clearance_m=clearance_m,
            hazard=hazard,
            source=source,
            waypoint=waypoint,
            track=tuple(track),
            contact=contact,
            outcome="",
            calls=tuple(calls),
        )
        step = step.model_copy(update={"outcome": _outcome(step, goal)})
        if not proposal.waits and (reflect_call := planner.reflect(step)):
            step = step.model_copy(
                update={"reflection": reflection_in(reflect_call), "calls": (*calls, reflect_call)}
            )
        memory.append(step)
        trend.append(projected_m(path, goal))
        yield step, sensed.jpeg
        if world.ends_on_arrival and math.dist(path[-1], goal) <= constants.goal_m:
            return


def _outcome(step: Step, goal: Vec3) -> str:
    """Describe a step's outcome for the model's memory, with the results of the tools it called."""
    reached, tools = step.track[-1], step.proposal.tools
    parts = [
        {
            "proposal": "flown",
            "wait": "no usable reply, so the drone waited",
            "fallback": "no usable reply, so a step towards the goal was flown",
            "hold": "held position",
            "clamp": "shortened, as the goal is near",
            "correction": "hazard: the proposal was replaced by a correction",
        }[step.source],
        f"{math.dist(step.origin, goal) - math.dist(reached, goal):+.1f} m towards the goal",
    ]
    if step.contact:
        parts.append("hit an obstacle")
    if step.hazard or "obstacle_checker" in tools:
        room = "unlimited" if step.clearance_m is None else f"{step.clearance_m:.1f} m"
        parts.append(f"clearance {room}")
    if "trajectory_validation" in tools:
        added_m = projected_m([step.origin, step.proposal.waypoint], goal) - math.dist(
            step.origin, goal
        )
        parts.append(f"the proposal would add {added_m:.1f} m to the path")
    if "localisation" in tools:
        parts.append(f"now at {xyz(reached)}")
    return "; ".join(parts)
