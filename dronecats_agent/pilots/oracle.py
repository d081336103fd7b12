"""The one pilot that is told where the target is. It shows that an episode can be solved."""

import math
import threading
from collections import Counter, deque
from collections.abc import Callable

from ..core.actions import MAX_ROTATE_DEG, Go
from ..core.camera import Camera
from ..core.controller import plan
from ..core.episode import Episode
from ..core.geometry import POINT_SCALE, Vec3, heading_deg, wrap_deg
from ..core.log import GroundTruth
from ..core.observation import Observation, Reply
from ..vehicles.embedded import scenery_of
from ..world.physics.contact import HULL_HALF_HEIGHT_M
from ..world.world import actor_of
from .baselines import ActionFields, reply_with
from .route import Route
from .traffic import Traffic

_EDGE_MARGIN_DEG = 5.0  # a bearing that is nearer than this to the frame's edge takes a ROTATE
# As shares of the radius: how near to fly, and how far above or below the goal to arrive.
_REACH, _HEIGHT_SLACK = 0.7, 0.2
_WAIT: ActionFields = {"action": "rotate", "angle_deg": 0}
# A drone that has got nowhere for this many steps tries these turns away from its course.
_PATIENCE_STEPS, _PROGRESS_M = 5, 0.3
_DETOURS_DEG, _DETOUR_M = (30, -30, 60, -60, 90, -90, 135, -135, 180), 2.5


class Oracle:
    """Flies to the target with the help of the ground truth.

    It keeps apart the drones that it is shown, so the seats of a crew should share one oracle.
    """

    def __init__(self, episode: Episode, ground_truth: Callable[[str], GroundTruth]) -> None:
        """Map the episode's obstacles.

        `ground_truth` gives the ground truth of a drone's last frame.
        """
        self._episode, self._ground_truth = episode, ground_truth
        limits, starts = episode.limits, [start.hover.position for start in episode.starts]
        times_s = range(0, math.ceil(limits.time_cap_s), 10)
        goals = [*episode.anchors, *(episode.target.pose_at(t_s).position for t_s in times_s)]
        heights_z = [start[2] for start in starts]
        heights_z += [self._height_z(heights_z[0], goal[2]) for goal in goals[:8]]
        band_z = min(heights_z) - HULL_HALF_HEIGHT_M, max(heights_z) + HULL_HALF_HEIGHT_M
        solids = (actor_of(prop).triangles(band_z) for prop in scenery_of(episode))
        self._route = Route(solids, starts + goals)
        self._traffic = Traffic()
        for drone, start in episode.drones.items():
            self._traffic.update(drone, start.hover)
        self._lock = threading.Lock()
        self._progressed_at: dict[str, Vec3] = {}  # where each drone last got somewhere
        self._stalled_steps = Counter[str]()

    def decide(self, observation: Observation) -> Reply:
        """Return the next action of each drone in the observation."""
        truths = {drone: self._ground_truth(drone) for drone in observation.views}

        def distance_m(drone: str) -> float:
            return self._episode.distance_m(truths[drone].position, truths[drone].target)

        with self._lock:
            for drone, truth in truths.items():
                self._traffic.update(drone, truth.pose)
                self._note_progress(drone, truth.position)
            # The drone that is nearest to the goal has the right of way.
            actions = {
                d: self._action(d, truths[d], observation.camera)
                for d in sorted(truths, key=distance_m)
            }
        return reply_with([actions[drone] for drone in truths])

    def _note_progress(self, drone: str, position: Vec3) -> None:
        if math.dist(self._progressed_at.setdefault(drone, position), position) > _PROGRESS_M:
            self._progressed_at[drone], self._stalled_steps[drone] = position, 0
        else:
            self._stalled_steps[drone] += 1

    def _height_z(self, z: float, goal_z: float) -> float:
        slack_m = _HEIGHT_SLACK * self._episode.limits.radius_m
        return min(max(z, goal_z - slack_m), goal_z + slack_m)

    def _action(self, drone: str, truth: GroundTruth, camera: Camera) -> ActionFields:
        episode, limits, here = self._episode, self._episode.limits, truth.position
        goal = episode.goal(here, truth.target)
        if truth.visible and math.dist(here, goal) <= limits.radius_m:
            return {"action": "finished"}
        x, y = self._route.next_point(here, goal, _REACH * limits.radius_m)
        course_deg = heading_deg(here, (x, y, 0))
        # Be at the right height by the time the radius is reached, or the target leaves the frame.
        left_m = max(math.dist(here[:2], goal[:2]) - _REACH * limits.radius_m, 1.0)
        slope = (self._height_z(here[2], goal[2]) - here[2]) / left_m
        # A shorter step keeps the drone from coasting into the target.
        ways = [(course_deg, min(math.dist(here[:2], (x, y)), left_m))]
        if (attempt := self._stalled_steps[drone] // _PATIENCE_STEPS) > 0:
            # It is held by something that it touches, or by a drone that does not give way.
            ways = self._detours(here, course_deg, attempt) + ways
        for way_deg, ahead_m in ways:
            if action := self._step(drone, truth, way_deg, ahead_m, slope, camera):
                return action
        return _WAIT

    def _detours(self, here: Vec3, course_deg: float, attempt: int) -> list[tuple[float, float]]:
        """Return the headings and lengths of short clear detours.

        Each attempt puts another one first.
        """
        headings_deg = [course_deg + turn_deg for turn_deg in _DETOURS_DEG]
        ways = deque(
            (way_deg, _DETOUR_M)
            for way_deg in headings_deg
            if self._route.leads_clear(here, way_deg, _DETOUR_M)
        )
        ways.rotate(1 - attempt)
        return list(ways)

    def _step(
        self,
        drone: str,
        truth: GroundTruth,
        course_deg: float,
        ahead_m: float,
        slope: float,
        camera: Camera,
    ) -> ActionFields | None:
        """Return the action that follows a course, or None if another drone is in the way."""
        limits = self._episode.limits
        bearing_deg = wrap_deg(course_deg - truth.yaw_deg)
        if abs(bearing_deg) > camera.fov_deg / 2 - _EDGE_MARGIN_DEG:
            if not self._traffic.reserve(drone, course_deg, min(ahead_m, limits.step_cap_m)):
                return None
            angle_deg = max(-MAX_ROTATE_DEG, min(MAX_ROTATE_DEG, bearing_deg))
            return {"action": "rotate", "angle_deg": round(angle_deg, 1)}
        bearing = math.radians(bearing_deg)
        across, down = camera.project((math.cos(bearing), math.sin(bearing), slope))
        point = (round(across), round(min(max(down, 0), POINT_SCALE)))
        depth_m = round(max(ahead_m * math.cos(bearing), limits.stop_depth_m + 0.1), 2)
        # The controller flies straight on for a small bearing, so ask it what it will really do.
        ground_z = self._episode.drones[drone].position[2]
        setpoints = plan(
            Go(point=point, depth_m=depth_m), truth.pose, truth.pose, limits, ground_z, camera
        )
        turned_deg = sum(each.yaw_rate_dps * each.duration_s for each in setpoints)
        length_m = sum(each.forward_mps * each.duration_s for each in setpoints)
        if not self._traffic.reserve(drone, truth.yaw_deg + turned_deg, length_m):
            return None
        return {"action": "go", "point": list(point), "depth_m": depth_m}
