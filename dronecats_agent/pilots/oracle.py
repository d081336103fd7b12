"""The one pilot that is told where the target is. It shows that an episode can be solved."""

import math

from ..core.actions import MAX_ROTATE_DEG
from ..core.episode import Episode
from ..core.geometry import POINT_SCALE, heading_deg, project, wrap_deg
from ..core.log import Sighting
from ..core.protocols import Observation, Reply
from ..sim.embedded.contact import HULL_HALF_HEIGHT_M
from ..sim.embedded.simulator import scenery_of
from ..sim.embedded.world import actor_of
from .baselines import Said, say
from .route import Route

_WIDEST_POINT_DEG = 40.0  # inside the frame; anything further round takes a ROTATE
# As shares of the radius: how near to fly, and how far above or below the goal to arrive.
_REACH, _HEIGHT_SLACK = 0.7, 0.2


class Oracle:
    def __init__(self, episode: Episode) -> None:
        self._episode = episode
        limits, starts = episode.limits, [start.hover.position for start in episode.starts]
        times_s = range(0, math.ceil(limits.time_cap_s), 10)
        goals = [*episode.anchors, *(episode.target.pose_at(t_s).position for t_s in times_s)]
        heights_z = [start[2] for start in starts]
        heights_z += [self._height_z(heights_z[0], goal[2]) for goal in goals[:8]]
        band_z = min(heights_z) - HULL_HALF_HEIGHT_M, max(heights_z) + HULL_HALF_HEIGHT_M
        solids = (actor_of(prop).triangles(band_z) for prop in scenery_of(episode))
        self._route = Route(solids, starts + goals)

    def decide(self, observation: Observation) -> Reply:
        return say([self._action(view.truth) for view in observation.views.values() if view.truth])

    def _height_z(self, z: float, goal_z: float) -> float:
        slack_m = _HEIGHT_SLACK * self._episode.limits.radius_m
        return min(max(z, goal_z - slack_m), goal_z + slack_m)

    def _action(self, truth: Sighting) -> Said:
        episode, limits, here = self._episode, self._episode.limits, truth.position
        goal = episode.goal(here, truth.target)
        if truth.visible and math.dist(here, goal) <= limits.radius_m:
            return {"action": "finished"}
        x, y = self._route.next_point(here, goal, _REACH * limits.radius_m)
        bearing_deg = wrap_deg(heading_deg(here, (x, y, 0)) - truth.yaw_deg)
        if abs(bearing_deg) > _WIDEST_POINT_DEG:
            angle_deg = max(-MAX_ROTATE_DEG, min(MAX_ROTATE_DEG, bearing_deg))
            return {"action": "rotate", "angle_deg": round(angle_deg, 1)}
        # Be at the right height by the time the radius is reached, or the target leaves the frame.
        left_m = max(math.dist(here[:2], goal[:2]) - _REACH * limits.radius_m, 1.0)
        slope = (self._height_z(here[2], goal[2]) - here[2]) / left_m
        bearing = math.radians(bearing_deg)
        across, down = project((math.cos(bearing), math.sin(bearing), slope))
        point = [round(across), round(min(max(down, 0), POINT_SCALE))]
        # A smaller depth is a shorter step, so that the drone does not coast into the target.
        ahead_m = min(math.dist(here[:2], (x, y)), left_m)
        depth_m = max(ahead_m * math.cos(bearing), limits.stop_depth_m + 0.1)
        return {"action": "go", "point": point, "depth_m": round(depth_m, 2)}
