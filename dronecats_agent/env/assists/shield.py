"""`--assist shield`: turn a GO that would hit something into a clear detour."""

import math
from collections.abc import Iterator

import numpy as np

from ...core import avoidance, controller
from ...core.actions import MAX_ROTATE_DEG, Action, Go, Rotate
from ...core.coasting import displacement_m
from ...core.geometry import POINT_SCALE, Vec3, axes, scaled, subtract, to_body
from ...core.log import AssistNote
from ...core.vehicle import Points
from ...world.physics.contact import HULL_HALF_HEIGHT_M, HULL_RADIUS_M
from .obstacles import ObstacleMemory
from .protocols import Setup, Situation

_SAFE_M = HULL_RADIUS_M + 0.3
# Heights are stretched by this, so that one distance keeps the flat hull clear on every side.
_STRETCH = _SAFE_M / (HULL_HALF_HEIGHT_M + 0.2)
# The shield also looks beyond the step, so that a climb can begin in time. It looks only part of
# the way to the pilot's spot, since the goal itself must not count when its depth is overestimated.
_FORESIGHT_M, _FORESIGHT_SHARE = 12.0, 0.4
_DETOURS = avoidance.detours(range(-60, 61, 5), (0, 10, 20, 25, 30, 45, -10, -20, -25, -30))
_MIDDLE = (POINT_SCALE / 2, POINT_SCALE / 2)


class Shield:
    """Checks each step of one drone against what its depth camera sees, and has lately seen.

    It flies only towards what is in the frame. If nothing there is clear, it turns to one side.
    """

    def __init__(self, setup: Setup) -> None:
        self._setup, self._obstacles = setup, ObstacleMemory(setup.start[2])
        self._side = 0.0  # +1 or -1 while it follows an obstacle to the right or to the left
        self._has_just_turned = False

    def revise(self, action: Action, situation: Situation) -> tuple[Action, AssistNote | None]:
        """Return the action itself if it is clear. Otherwise return a detour, or a turn."""
        self._obstacles.add(situation.sensed)
        has_just_turned, self._has_just_turned = self._has_just_turned, False
        if has_just_turned and isinstance(action, Rotate) and action.angle_deg * self._side < 0:
            # Turning straight back would only face the obstacle again.
            ahead = Go(point=_MIDDLE, depth_m=self._setup.limits.slow_depth_m)
            if step := self._clear_step(ahead, situation):
                return step, _note("The drone first flew one step along the obstacle.")
            self._side = -self._side
        if not isinstance(action, Go):
            return action, None
        step = self._clear_step(action, situation)
        if step == action:
            return action, None
        if step:
            return step, _note("Something was in the way, so the drone took a clear way instead.")
        self._side, self._has_just_turned = self._side or self._freer_side(situation), True
        turn = Rotate(angle_deg=self._side * MAX_ROTATE_DEG)
        return turn, _note("No way in view was clear, so the drone turned to look for one.")

    def _clear_step(self, go: Go, situation: Situation) -> Go | None:
        """Return this GO or the nearest detour that is clear, far ahead if possible."""
        choices = [go, *_detours(go, situation)]
        far_m = min(_FORESIGHT_SHARE * go.depth_m, _FORESIGHT_M)
        step_cap_m = self._setup.limits.step_cap_m
        for look_m in (far_m, 0.0) if far_m > step_cap_m else (0.0,):
            offsets = self._offsets(situation, max(look_m, step_cap_m) + _SAFE_M)

            def way_of(choice: Go, look_m: float = look_m) -> Vec3:
                return self._way(choice, situation, look_m)

            if step := avoidance.first_clear(choices, way_of, offsets, _SAFE_M):
                return step
        return None

    def _offsets(self, situation: Situation, within_m: float) -> Points:
        """Return the near obstacles from where the step begins, with their heights stretched."""
        offsets = self._obstacles.points - situation.resting_place
        return offsets[np.hypot(offsets[:, 0], offsets[:, 1]) < within_m] * (1.0, 1.0, _STRETCH)

    def _way(self, go: Go, situation: Situation, look_m: float) -> Vec3:
        """Return the step that the controller makes of a GO, made at least `look_m` long."""
        setup, pose = self._setup, situation.pose
        setpoints = controller.plan(
            go, situation.sensed.pose, pose, setup.limits, setup.start[2], setup.camera
        )
        step = displacement_m(setpoints, pose.yaw_deg)
        north, east, down = scaled(step, max(1.0, look_m / (math.hypot(*step) or math.inf)))
        room_below_m = setup.start[2] - setup.limits.floor_m - pose.position[2]
        return (north, east, min(down, max(room_below_m, step[2])) * _STRETCH)

    def _freer_side(self, situation: Situation) -> float:
        """Return +1 if fewer of the near points are to the right than to the left, or else -1."""
        to_the_right_m = self._offsets(situation, _FORESIGHT_M) @ axes(situation.pose)[1]
        return 1.0 if np.sign(to_the_right_m).sum() <= 0 else -1.0


def _detours(go: Go, situation: Situation) -> Iterator[Go]:
    """Yield other steps that stay within the frame, with the smallest change of course first."""
    sensed = situation.sensed
    eye = sensed.camera_pose
    wanted = subtract(sensed.position_at(go.point, 1.0), eye.position)
    for detour in _DETOURS:
        ahead = to_body(eye._replace(position=(0.0, 0.0, 0.0)), detour.direction(wanted))
        x, y = sensed.camera.project(ahead)
        if ahead[0] > 0 and 0 <= x <= POINT_SCALE and 0 <= y <= POINT_SCALE:
            yield Go(point=(round(x), round(y)), depth_m=go.depth_m)


def _note(text: str) -> AssistNote:
    return AssistNote(assist="shield", text=text)
