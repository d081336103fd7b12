"""What a pilot can tell about the target from one frame. The teacher acts on no more than this."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from ..authoring.legibility import LEGIBLE_PX, Face, faces_of, labels_of, letters_px
from ..authoring.shapes import asset_box
from ..authoring.wording import rivals, says
from ..core.camera import PAPER_CAMERA
from ..core.episode import Episode, Prop
from ..core.geometry import POINT_SCALE, Point, Vec3, to_world
from ..core.log import GroundTruth
from ..env.assists.protocols import Sensed
from ..vehicles.staging import goal_prop, obstacles_of

_LEAST_SIZE_DEG = 0.7  # of the longer side of a box; a smaller speck cannot be recognised
_MOST_CHOICES, _COST_OF_NONE = 4, 1e9
_MIDDLE = (POINT_SCALE / 2, POINT_SCALE / 2)


class Aim(NamedTuple):
    """Something in the frame that is worth flying to."""

    point: Point
    depth_m: float
    is_the_goal: bool  # and the frame shows that it is


class _Choice(NamedTuple):
    cost: float  # in square metres
    number: int  # of the candidate
    aim: Aim | None


class _Inscribed(NamedTuple):
    """A thing that can be told from its look-alikes only by reading what is on it."""

    prop: Prop
    labels: tuple[Prop, ...]

    def middle(self, t_s: float) -> Vec3:
        low, high = asset_box(self.prop.asset)
        x, y, z = (s * (a + b) / 2 for s, a, b in zip(self.prop.scale, low, high, strict=True))
        return to_world(self.prop.pose_at(t_s), (x, y, z))

    def size_m(self) -> float:
        return math.dist(*asset_box(self.prop.asset)) * max(self.prop.scale)

    def is_legible(self, sensed: Sensed) -> bool:
        least_px = LEGIBLE_PX * PAPER_CAMERA.focal_px / sensed.camera.focal_px
        faces = (face for label in self.labels for face in _faces_at(label, sensed.t_s))
        return any(letters_px(face, sensed.camera_pose) >= least_px for face in faces)


class Recognition:
    """Chooses what to fly to for one goal of an episode.

    Where only an inscription marks the goal, it stays one of several candidates until that can be
    read. The choice among those does not depend on which of them is the goal.
    """

    def __init__(self, episode: Episode, stage: int) -> None:
        self._episode = episode
        self._candidates: list[_Inscribed] = []  # the goal comes first
        goal, others = goal_prop(episode, stage), obstacles_of(episode, stage)
        labels = labels_of(goal, others) if goal else []
        is_named = any(says(episode.instruction, label.text or "") for label in labels)
        if goal and labels and (is_named or episode.task == "commanding"):
            candidates = (goal, *rivals(episode.instruction, goal, others))
            self._candidates = [_Inscribed(c, tuple(labels_of(c, others))) for c in candidates]

    def aims(self, frames: Sequence[tuple[Sensed, GroundTruth]]) -> list[Aim | None]:
        """Return what each drone is to fly to: the goal if it recognises that, or a candidate.

        No two drones get the same candidate. The sum of their squared distances is the least that
        it can be, so their paths do not cross.
        """
        goals = [self._seen_goal(sensed, truth) for sensed, truth in frames]
        if len(self._candidates) < 2:
            return goals
        choices = [
            self._choices(sensed, goal) for (sensed, _), goal in zip(frames, goals, strict=True)
        ]
        distinct = (
            each
            for each in product(*choices)
            if len(taken := [choice.number for choice in each if choice.aim]) == len(set(taken))
        )
        return [choice.aim for choice in min(distinct, key=lambda each: sum(c.cost for c in each))]

    def _choices(self, sensed: Sensed, goal: Aim | None) -> list[_Choice]:
        """List the nearest unread candidates in a frame, and the choice of none."""
        none = _Choice(_COST_OF_NONE, -1, None)
        if goal and self._is_read(self._candidates[0], sensed):
            return [_Choice(goal.depth_m**2 - _COST_OF_NONE, 0, goal), none]
        unread = [
            _Choice(math.dist(sensed.pose.position, each.middle(sensed.t_s)) ** 2, number, aim)
            for number, each in enumerate(self._candidates)
            if (aim := _seen(each, sensed)) and not self._is_read(each, sensed)
        ]
        return [*sorted(unread)[:_MOST_CHOICES], none]

    def _seen_goal(self, sensed: Sensed, truth: GroundTruth) -> Aim | None:
        if truth.box is None:
            return None
        left, top, right, bottom = truth.box
        _, width, height = sensed.camera.back_project(
            (_MIDDLE[0] + right - left, _MIDDLE[1] + bottom - top), 1.0
        )
        if max(width, height) < math.radians(_LEAST_SIZE_DEG):
            return None
        depth_m = sensed.depth_of(self._episode.goal(truth.position, truth.target))
        return Aim(((left + right) / 2, (top + bottom) / 2), depth_m, is_the_goal=True)

    def _is_read(self, candidate: _Inscribed, sensed: Sensed) -> bool:
        """Count a candidate within the radius as read, whichever side of it shows."""
        distance_m = math.dist(sensed.pose.position, candidate.middle(sensed.t_s))
        return distance_m <= self._episode.limits.radius_m or candidate.is_legible(sensed)


def _seen(candidate: _Inscribed, sensed: Sensed) -> Aim | None:
    """Return where a candidate is in the frame, unless it is outside it or hidden."""
    middle = candidate.middle(sensed.t_s)
    point, depth_m = sensed.point_of(middle), sensed.depth_of(middle)
    if point is None or sensed.depth_at(point) < depth_m - candidate.size_m() / 2:
        return None
    return Aim(point, depth_m, is_the_goal=False)


def _faces_at(label: Prop, t_s: float) -> list[Face]:
    pose = label.pose_at(t_s)
    return _faces(label.model_copy(update={"position": pose.position, "yaw_deg": pose.yaw_deg}))


_faces = lru_cache(maxsize=256)(faces_of)
