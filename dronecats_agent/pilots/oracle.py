"""The one pilot that is told where the target is. It shows that an episode can be solved."""

import math
import threading
from collections import deque
from dataclasses import dataclass
from typing import Protocol

from ..core.actions import MAX_ROTATE_DEG, Go
from ..core.camera import Camera
from ..core.coasting import resting_place
from ..core.controller import LEVEL_SLOPE, MOVE_S, SLOW_FACTOR, duration_s, plan
from ..core.episode import Episode, Limits, Target
from ..core.geometry import POINT_SCALE, Pose, Vec3, add, heading_deg, scaled, subtract, wrap_deg
from ..core.log import GroundTruth
from ..core.observation import Observation, Reply
from ..vehicles.staging import obstacles_of
from ..world.navigation.free_space import LEAST_CLEARANCE_M, Arrival, FreeSpace
from .baselines import ActionFields, reply_with
from .route import WANTED_CLEARANCE_M, Route
from .traffic import Traffic

_EDGE_MARGIN_DEG = 5.0  # a bearing that is nearer than this to the frame's edge takes a ROTATE
# As shares of the radius: how near to fly, and how far above or below the goal to arrive.
_REACH, _HEIGHT_SLACK = 0.75, 0.2
_WAIT: ActionFields = {"action": "rotate", "angle_deg": 0}
# A drone that has got nowhere for this many steps tries these turns away from its course.
_PATIENCE_STEPS, _PROGRESS_M = 5, 0.3
_DETOURS_DEG, _DETOUR_M = (30, -30, 60, -60, 90, -90, 135, -135, 180), 2.5
_COAST_FADE_PER_S = 1.3  # of the velocity that is left after a step
_CRUISE_SHARE = 0.85  # of the top speed, since turns take time
_TURN_S = 1.5  # about how long it takes to turn to a moving goal
_HEIGHT_ERROR_M = 0.3  # more than this is worth a step that climbs


class Truth(Protocol):
    """What the oracle is told. `DroneEnv` has it."""

    @property
    def time_s(self) -> float:
        """The time since the flight began."""

    def ground_truth(self, drone: str) -> GroundTruth:
        """Return the truth about a drone's last frame."""


@dataclass
class _Drone:
    """What the oracle remembers about one drone."""

    name: str
    ground_z: float
    route: Route
    progressed_at: Vec3  # where it last got somewhere
    stalled_steps: int = 0
    velocity_mps: Vec3 = (0.0, 0.0, 0.0)  # of its last step
    step_ends_s: float = 0.0

    def resting_place(self, position: Vec3, now_s: float) -> Vec3:
        """Return where the drone would stop. The next step is in effect flown from there."""
        fade = math.exp(-_COAST_FADE_PER_S * max(0.0, now_s - self.step_ends_s))
        return resting_place(position, scaled(self.velocity_mps, fade))


class Oracle:
    """Flies to each goal with the help of the ground truth.

    It keeps apart the drones that it is shown, so the seats of a crew should share one oracle.
    """

    def __init__(self, episode: Episode, truth: Truth) -> None:
        self._episode, self._truth, self._limits = episode, truth, episode.limits
        self._traffic = Traffic()
        for drone, start in episode.drones.items():
            self._traffic.update(drone, start.hover)
        self._lock = threading.Lock()
        self._map_the_way(0, [start.hover.position for start in episode.starts])

    def decide(self, observation: Observation) -> Reply:
        """Return the next action of each drone in the observation."""
        truths = {drone: self._truth.ground_truth(drone) for drone in observation.views}

        def distance_m(drone: str) -> float:
            return self._episode.distance_m(truths[drone].position, truths[drone].target)

        with self._lock:
            if (stage := observation.rules.goals_done) != self._stage:
                self._map_the_way(stage, [truth.position for truth in truths.values()])
            for name, truth in truths.items():
                self._traffic.update(name, truth.pose)
                self._note_progress(self._drones[name], truth.position)
            # The drone that is nearest to the goal has the right of way.
            actions = {
                name: self._action(self._drones[name], truths[name], observation.camera)
                for name in sorted(truths, key=distance_m)
            }
        return reply_with([actions[drone] for drone in truths])

    def _map_the_way(self, stage: int, positions: list[Vec3]) -> None:
        """Map the obstacles between the drones and one goal."""
        episode = self._episode
        self._stage, self._goal = stage, episode.goals[stage]
        times_s = range(0, math.ceil(self._limits.time_cap_s), 10)
        places = [*positions, *episode.anchors, *(self._goal.pose_at(t).position for t in times_s)]
        ground_z = max(start.position[2] for start in episode.starts)
        self._space = FreeSpace(obstacles_of(episode, stage), places, ground_z, self._limits)
        self._drones = {
            name: _Drone(name, start.position[2], Route(self._space), position)
            for (name, start), position in zip(episode.drones.items(), positions, strict=True)
        }

    def _note_progress(self, drone: _Drone, position: Vec3) -> None:
        drone.stalled_steps += 1
        if math.dist(drone.progressed_at, position) > _PROGRESS_M:
            drone.progressed_at, drone.stalled_steps = position, 0

    def _action(self, drone: _Drone, truth: GroundTruth, camera: Camera) -> ActionFields:
        now_s, radius_m = self._truth.time_s, self._limits.radius_m
        goal = self._episode.goal(truth.position, truth.target)
        is_near = math.dist(truth.position, goal) <= radius_m
        if is_near and (truth.visible or not self._goal.must_be_seen):
            return {"action": "finished"}
        here = drone.resting_place(truth.position, now_s)
        soon = self._goal.pose_at(now_s + _TURN_S).position if self._goal.motion else goal
        bearing_deg = wrap_deg(heading_deg(here, soon) - truth.yaw_deg)
        if self._goal.motion:
            goal = _meeting_place(self._goal, here, now_s, self._limits)
        has_arrived = math.dist(here, goal) <= radius_m and self._space.shows(here, goal)
        if has_arrived and abs(bearing_deg) > camera.fov_deg / 3:
            return _rotate(bearing_deg)
        arrival = Arrival(goal, _REACH * radius_m, _HEIGHT_SLACK * radius_m)
        aims = [drone.route.next_point(here, arrival)]
        if (attempt := drone.stalled_steps // _PATIENCE_STEPS) > 0:
            # It is held by something that it touches, or by a drone that does not give way.
            aims = self._detours(here, heading_deg(here, aims[0]), attempt) + aims
        for aim in aims:
            if action := self._step(drone, truth.pose, here, aim, camera):
                return action
        return _WAIT

    def _detours(self, here: Vec3, course_deg: float, attempt: int) -> list[Vec3]:
        """Return the ends of short clear detours. Each attempt puts another one first."""
        needed_m = min(LEAST_CLEARANCE_M, self._space.clearance_m(here, here))
        ends = (add(here, _level(course_deg + turn_deg, _DETOUR_M)) for turn_deg in _DETOURS_DEG)
        clear = deque(end for end in ends if self._space.clearance_m(here, end) >= needed_m)
        clear.rotate(1 - attempt)
        return list(clear)

    def _step(
        self, drone: _Drone, pose: Pose, here: Vec3, aim: Vec3, camera: Camera
    ) -> ActionFields | None:
        """Return the action that leads to a point, or None if another drone is in the way."""
        limits, course_deg = self._limits, heading_deg(here, aim)
        bearing_deg, level_m = wrap_deg(course_deg - pose.yaw_deg), math.dist(here[:2], aim[:2])
        if abs(bearing_deg) <= camera.fov_deg / 2 - _EDGE_MARGIN_DEG:
            go = _go_towards(bearing_deg, subtract(aim, here), limits, camera)
            # The controller flies straight on for a small bearing, so ask it what it will do.
            setpoints = plan(go, pose, pose, limits, drone.ground_z, camera)
            flown_deg = pose.yaw_deg + sum(s.yaw_rate_dps * s.duration_s for s in setpoints)
            move = setpoints[-1]
            velocity_mps = add(_level(flown_deg, move.forward_mps), (0.0, 0.0, move.down_mps))
            clearance_m = self._space.clearance_m(here, add(here, scaled(velocity_mps, MOVE_S)))
            needed_m = min(self._space.clearance_m(here, aim), WANTED_CLEARANCE_M) - _PROGRESS_M
            if clearance_m >= needed_m or abs(wrap_deg(course_deg - flown_deg)) < 2:
                if not self._traffic.reserve(drone.name, flown_deg, move.forward_mps * MOVE_S):
                    return None
                drone.velocity_mps = velocity_mps
                drone.step_ends_s = self._truth.time_s + duration_s(setpoints)
                return {"action": "go", "point": list(go.point), "depth_m": go.depth_m}
        if not self._traffic.reserve(drone.name, course_deg, min(level_m, limits.step_cap_m)):
            return None
        return _rotate(bearing_deg)


def _meeting_place(goal: Target, here: Vec3, now_s: float, limits: Limits) -> Vec3:
    """Return where a moving goal will be when the drone can first come near it."""
    speed_mps = _CRUISE_SHARE * limits.step_cap_m / MOVE_S
    for flight_s in range(math.ceil(MOVE_S), math.ceil(limits.time_cap_s)):
        position = goal.pose_at(now_s + flight_s).position
        if math.dist(here, position) <= speed_mps * flight_s + _REACH * limits.radius_m:
            return position
    return goal.pose_at(now_s).position


def _go_towards(bearing_deg: float, offset: Vec3, limits: Limits, camera: Camera) -> Go:
    """Return the GO that flies as much of an offset as one step can."""
    level_m = max(math.hypot(*offset[:2]), 1e-9)
    slope = offset[2] / level_m
    if abs(offset[2]) > _HEIGHT_ERROR_M:  # the controller would fly a gentle slope as level
        slope = math.copysign(max(abs(slope), 1.1 * LEVEL_SLOPE), slope)
    forward, right, _ = _level(bearing_deg, 1.0)
    across, down = camera.project((forward, right, slope))
    depth_m = max(level_m * forward / SLOW_FACTOR, limits.stop_depth_m + 0.1)
    point = (round(across), round(min(max(down, 0), POINT_SCALE)))
    return Go(point=point, depth_m=round(depth_m, 2))


def _level(direction_deg: float, length: float) -> Vec3:
    direction = math.radians(direction_deg)
    return (length * math.cos(direction), length * math.sin(direction), 0.0)


def _rotate(angle_deg: float) -> ActionFields:
    clamped_deg = max(-MAX_ROTATE_DEG, min(MAX_ROTATE_DEG, angle_deg))
    return {"action": "rotate", "angle_deg": round(clamped_deg, 1)}
