"""A pilot whose answers can be learned, since the frame and the history justify each of them.

It is told the truth, but uses it only to read the frame without error. The oracle, in contrast,
flies straight to a target that it cannot see, which would teach a model to guess.
"""

import math
from collections.abc import Mapping, Sequence
from itertools import takewhile

import numpy as np

from ..core.actions import Finished, Go, Rotate
from ..core.camera import Camera
from ..core.coasting import resting_place
from ..core.controller import MOVE_S
from ..core.episode import Episode
from ..core.geometry import POINT_SCALE, axes, heading_deg, scaled, wrap_deg
from ..core.history import PastAction
from ..core.observation import Observation, Reply
from ..env.assists.protocols import Sensed, Setup, Situation
from ..env.assists.shield import Shield
from ..env.drone_env import DroneEnv
from ..env.sensors import Capture
from .baselines import reply_with
from .recognition import Aim, Recognition

Label = Go | Rotate | Finished

# Of the radius. The margin lets a student that misjudges the distance a little still succeed.
DECLARING_SHARE = 0.85
_SEARCH_SHARE, _MOST_SEARCH_DEG = 0.8, 80  # of the field of view, so that the views overlap
EXPLORING_DEPTH_M = 30.0  # this also marks a step of exploring in the history
_EXPLORING_STEPS = 4
# A turn away from an obstacle, which one step follows. No other turn has this angle, so the history
# shows when that step is due.
_SIDESTEP_DEG = 85
_STUCK_M = 0.5
_MIDDLE = POINT_SCALE / 2


class Teacher:
    """Gives the right action for any state of an episode. It remembers nothing of a flight."""

    def __init__(self, episode: Episode, camera: Camera, history_length: int) -> None:
        self._episode, self._camera, self._history_length = episode, camera, history_length
        self._recognitions = [Recognition(episode, stage) for stage in range(len(episode.goals))]
        self._search_deg = round(min(_SEARCH_SHARE * camera.fov_deg, _MOST_SEARCH_DEG))

    def labels(self, observation: Observation, captures: Mapping[str, Capture]) -> list[Label]:
        """Return an action for each drone. Without depth images, it does not avoid obstacles."""
        stage = observation.rules.goals_done
        frames = [
            (Sensed(each.t_s, each.bgr, each.pose, each.depth_m, self._camera), each.truth)
            for each in captures.values()
        ]
        aims = self._recognitions[stage].aims(frames)
        return [
            self._label(drone, capture, aim, observation.views[drone].history, stage)
            for (drone, capture), aim in zip(captures.items(), aims, strict=True)
        ]

    def _label(
        self,
        drone: str,
        capture: Capture,
        aim: Aim | None,
        history: Sequence[PastAction],
        stage: int,
    ) -> Label:
        episode, truth = self._episode, capture.truth
        distance_m = episode.distance_m(truth.position, truth.target)
        limits, must_be_seen = episode.limits, episode.goals[stage].must_be_seen
        if (aim and aim.is_the_goal) or not must_be_seen:
            can_go_on = not (_is_stuck(history) or (aim and aim.depth_m < limits.stop_depth_m))
            if distance_m <= limits.radius_m * (DECLARING_SHARE if can_go_on else 1.0):
                return Finished()
        if _is_stuck(history):
            return Rotate(angle_deg=_SIDESTEP_DEG)
        if history and _is_sidestep(history[-1]):
            action: Label = self._level_step(limits.slow_depth_m)
        elif aim:
            action = self._step_to(aim)
        elif not must_be_seen:
            action = self._step_back(capture)
        else:
            action = self._search(history)
        if not isinstance(action, Go) or capture.depth_m is None:
            return action
        return self._made_clear(action, drone, capture, aim, history)

    def _search(self, history: Sequence[PastAction]) -> Go | Rotate:
        """Look all round. If that shows nothing, fly on for some steps and look again."""
        recent = [past.action for past in reversed(history)]
        turns = len(list(takewhile(lambda action: isinstance(action, Rotate), recent)))
        steps = len(list(takewhile(_is_exploring, recent)))
        turns_needed = math.ceil((360 - self._camera.fov_deg) / self._search_deg)
        remembered = self._history_length
        if turns and turns >= min(turns_needed, remembered):
            return self._level_step(EXPLORING_DEPTH_M)
        if 0 < steps < min(_EXPLORING_STEPS, remembered):
            return self._level_step(EXPLORING_DEPTH_M)
        # Keep turning the same way. After a sidestep, turn back to where the drone was going.
        last = next((past for past in reversed(history) if isinstance(past.action, Rotate)), None)
        is_leftwards = last is not None and (last.turned_deg < 0) != _is_sidestep(last)
        return Rotate(angle_deg=-self._search_deg if is_leftwards else self._search_deg)

    def _step_to(self, aim: Aim) -> Go:
        depth_m = max(aim.depth_m, self._episode.limits.stop_depth_m)
        return Go(point=(round(aim.point[0]), round(aim.point[1])), depth_m=round(depth_m, 1))

    def _level_step(self, depth_m: float) -> Go:
        return Go(point=(_MIDDLE, _MIDDLE), depth_m=depth_m)

    def _step_back(self, capture: Capture) -> Go | Rotate:
        """Head for a goal that cannot be seen, such as the start, as a pilot with a log could."""
        truth = capture.truth
        goal = self._episode.goal(truth.position, truth.target)
        bearing_deg = wrap_deg(heading_deg(truth.position, goal) - truth.yaw_deg)
        if abs(bearing_deg) > self._camera.fov_deg / 4:
            return Rotate(
                angle_deg=round(max(-_MOST_SEARCH_DEG, min(_MOST_SEARCH_DEG, bearing_deg)))
            )
        x, _ = self._camera.project((1.0, math.tan(math.radians(bearing_deg)), 0.0))
        return self._step_to(Aim((x, _MIDDLE), math.dist(truth.position, goal), True))

    def _made_clear(
        self, go: Go, drone: str, capture: Capture, aim: Aim | None, history: Sequence[PastAction]
    ) -> Label:
        """Steer round what this frame shows. The thing that is flown to is no obstacle."""
        assert capture.depth_m is not None
        limits, pose, depth_m = self._episode.limits, capture.pose, capture.depth_m
        if aim:
            depth_m = np.where(depth_m < aim.depth_m - limits.radius_m / 2, depth_m, np.inf)
        sensed = Sensed(capture.t_s, capture.bgr, pose, depth_m, self._camera)
        speed_mps = history[-1].moved_m / MOVE_S if history and history[-1].move_commanded else 0.0
        rest = resting_place(pose.position, scaled(axes(pose)[0], speed_mps))
        setup = Setup(self._camera, limits, self._episode.drones[drone].position)
        action, _ = Shield(setup).revise(go, Situation(sensed, pose, rest))
        if isinstance(action, Rotate):
            return Rotate(angle_deg=math.copysign(_SIDESTEP_DEG, action.angle_deg))
        assert isinstance(action, Go)
        return action


class TeacherPilot:
    """Flies an episode with the teacher's labels, and then hovers."""

    def __init__(self, episode: Episode, env: DroneEnv) -> None:
        self._env, self._teacher = env, Teacher(episode, env.config.camera, env.config.history)
        self._last_stage, self._has_declared = 0, False

    def decide(self, observation: Observation) -> Reply:
        """Return the next action of each drone in the observation."""
        stage, views = observation.rules.goals_done, observation.views
        # The history is asked, since an assist may have held the declaration back.
        flown = [view.history[-1].action for view in views.values() if view.history]
        self._has_declared |= stage == self._last_stage and Finished() in flown
        self._last_stage = stage
        labels: Sequence[Label] = [Rotate(angle_deg=0)] * len(views)
        if not self._has_declared:
            captures = {drone: self._env.capture(drone) for drone in views}
            labels = self._teacher.labels(observation, captures)
        return reply_with([label.model_dump(exclude_none=True) for label in labels])


def _is_stuck(history: Sequence[PastAction]) -> bool:
    last = history[-1] if history else None
    return last is not None and last.move_commanded and last.blocked and last.moved_m < _STUCK_M


def _is_sidestep(past: PastAction) -> bool:
    return isinstance(past.action, Rotate) and abs(past.action.angle_deg) == _SIDESTEP_DEG


def _is_exploring(action: object) -> bool:
    return isinstance(action, Go) and action.depth_m == EXPLORING_DEPTH_M
