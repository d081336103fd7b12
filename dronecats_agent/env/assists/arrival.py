"""`--assist range` and `--assist parallax`: step by the measured distance, and declare on time.

The two differ only in their `Rangefinder`. Neither knows which object is the target. They go by
the object that the pilot keeps pointing at.
"""

import math
from typing import NamedTuple

from ...core.actions import Action, Finished, Go
from ...core.controller import MOVE_S, SLOW_FACTOR, TURN_THRESHOLD_DEG
from ...core.geometry import Point, Vec3, angle_between_deg, subtract
from ...core.log import AssistNote
from ...world.physics.contact import HULL_RADIUS_M
from .protocols import Rangefinder, Sensed, Setup, Situation, Spot

_TIMES_POINTED_AT = 2  # in a row, before the assist declares at an object
_SAME_OBJECT_M = 1.5  # between two spots on one object, beside what it may have moved
_FASTEST_OBJECT_MPS = 0.5
_NOISE_M = 0.5  # an object that seems to have receded by less than this is taken to be still
# The radius is measured to an object's middle, which lies behind the surface that is seen. For a
# car that is seen from its end, it lies this many of its widths behind.
_WIDTHS_TO_THE_MIDDLE = 1.3
# The rest are shares of the radius.
_MOST_TO_THE_MIDDLE = 0.48
_MOST_DROP = 0.6  # the distance may be measured to the object's foot, which is this far below
_SURE_SHARE = 0.95
_WIDEST_OBJECT = 1.2  # anything wider is a wall or a building, at which only the pilot declares
_PATIENCE_STEPS = 3  # a FINISHED is let through once this many held ones have gained no ground
_PROGRESS_M = 0.2


class _Followed(NamedTuple):
    """The object that the pilot last pointed at."""

    position: Vec3
    t_s: float  # when it was there
    width_m: float | None  # the most that was seen; None if only its direction is known
    times_pointed_at: int = 1
    receding_mps: float = 0.0
    is_declared: bool = False

    def reach_m(self, t_s: float) -> float:
        """Return how far from its last place a spot may be, and still be on this object."""
        return _SAME_OBJECT_M + _FASTEST_OBJECT_MPS * min(t_s - self.t_s, 2 * MOVE_S)


class ArrivalAssist:
    """Measures what one drone's pilot points at, and decides when the drone has arrived."""

    def __init__(self, name: str, rangefinder: Rangefinder, setup: Setup) -> None:
        self._name, self._rangefinder, self._setup = name, rangefinder, setup
        self._followed: _Followed | None = None
        self._held_at_m: list[float] = []  # the depth at each FINISHED that was held, in a row

    def revise(self, action: Action, situation: Situation) -> tuple[Action, AssistNote | None]:
        """Give a GO its measured depth or turn it into FINISHED, and check a FINISHED."""
        if isinstance(action, Finished):
            return self._check_declaration(situation)
        self._held_at_m.clear()
        if isinstance(action, Go):
            return self._check_step(action, situation)
        return action, None

    def _check_step(self, go: Go, situation: Situation) -> tuple[Action, AssistNote]:
        sensed, limits = situation.sensed, self._setup.limits
        radius_m = limits.radius_m
        spot = self._spot_meant(sensed, go.point)
        if spot is None:
            # Keep the direction, so that an early FINISHED can still be checked.
            guess = sensed.position_at(go.point, min(max(go.depth_m, 2 * radius_m), 20 * radius_m))
            self._followed = _Followed(guess, sensed.t_s, None)
            return go, self._note("The distance is not known, so your own depth was used.")
        depth_m = sensed.depth_of(spot.position)
        if spot.object_width_m is None:
            self._followed = None
            # The ground is no reason to stop, since the controller keeps the drone above it.
            step = Go(point=go.point, depth_m=round(max(depth_m, limits.stop_depth_m), 2))
            return step, self._note(f"You pointed at open ground, {depth_m:.1f} m ahead.", depth_m)
        followed = self._follow(spot, sensed, pointed_at=True)
        measured = f"What you pointed at was {depth_m:.1f} m ahead."
        is_meant = followed.times_pointed_at >= _TIMES_POINTED_AT and not followed.is_declared
        is_small = (followed.width_m or 0.0) <= _WIDEST_OBJECT * radius_m
        if not is_small and self._setup.has_shield:
            # Stopping in front of a wall would keep the shield from finding a way round it.
            return go, self._note(f"{measured} It is as wide as a wall.", depth_m)
        if is_meant and is_small and self._has_reached(followed, sensed):
            return self._declare(), self._note(f"{measured} Arrival was declared for you.", depth_m)
        return self._step_to(followed, go.point, situation), self._note(measured, depth_m)

    def _check_declaration(self, situation: Situation) -> tuple[Action, AssistNote]:
        sensed, last, setup = situation.sensed, self._followed, self._setup
        # One of several goals may be the drone's own start, where there is nothing to see.
        from_start_m = math.dist(sensed.pose.position, setup.start)
        may_mean_the_start = setup.goals > 1 and from_start_m <= setup.limits.radius_m
        spot = self._find_again(sensed, last) if last and not may_mean_the_start else None
        point = sensed.point_of(spot.position) if spot else None
        if spot is None or point is None:
            return self._declare(), self._note(
                "The distance is not known, so this was not checked."
            )
        followed = self._follow(spot, sensed, pointed_at=False)
        depth_m = sensed.depth_of(spot.position)
        measured = f"What you last pointed at was {depth_m:.1f} m ahead."
        held_m = self._held_at_m
        is_stuck = (
            len(held_m) >= _PATIENCE_STEPS and held_m[-_PATIENCE_STEPS] - depth_m < _PROGRESS_M
        )
        if is_stuck or self._has_reached(followed, sensed):
            return self._declare(), self._note(measured, depth_m)
        held_m.append(depth_m)
        text = f"{measured} That is too far to declare, so the drone flew on towards it."
        step = self._step_to(followed, (round(point[0]), round(point[1])), situation)
        return step, self._note(text, depth_m)

    def _spot_meant(self, sensed: Sensed, point: Point) -> Spot | None:
        """Measure a point. One that narrowly misses the followed object is taken to mean it."""
        spot, last = self._rangefinder.measure(sensed, point), self._followed
        if last is None or last.width_m is None:
            return spot
        if spot and spot.object_width_m is not None:
            is_behind = sensed.depth_of(spot.position) > sensed.depth_of(last.position)
            if not is_behind or self._is_followed(spot, sensed):
                return spot
        if (found := self._find_again(sensed, last)) is None:
            return spot
        eye = sensed.camera_pose.position
        ways = (subtract(place, eye) for place in (sensed.position_at(point, 1.0), found.position))
        # A step that passes nearer than this would hit the object, so it is no way round it.
        hull_deg = math.degrees(math.atan2(HULL_RADIUS_M, math.dist(eye, found.position)))
        return found if angle_between_deg(*ways) <= max(TURN_THRESHOLD_DEG, hull_deg) else spot

    def _find_again(self, sensed: Sensed, last: _Followed) -> Spot | None:
        if last.width_m is not None:
            return self._rangefinder.find_again(sensed, last.position, last.reach_m(sensed.t_s))
        point = sensed.point_of(last.position)
        spot = self._rangefinder.measure(sensed, point) if point else None
        return spot if spot and spot.object_width_m is not None else None

    def _is_followed(self, spot: Spot, sensed: Sensed) -> bool:
        last = self._followed
        if last is None or last.width_m is None:
            return False
        return math.dist(spot.position, last.position) <= last.reach_m(sensed.t_s)

    def _follow(self, spot: Spot, sensed: Sensed, pointed_at: bool) -> _Followed:
        """Remember the object that a spot is on."""
        last, followed = self._followed, _Followed(spot.position, sensed.t_s, spot.object_width_m)
        if last and self._is_followed(spot, sensed):
            receded_m = sensed.depth_of(spot.position) - sensed.depth_of(last.position) - _NOISE_M
            followed = followed._replace(
                width_m=max(last.width_m or 0.0, spot.object_width_m or 0.0),
                times_pointed_at=last.times_pointed_at + pointed_at,
                receding_mps=max(receded_m, 0.0) / max(sensed.t_s - last.t_s, MOVE_S),
                is_declared=last.is_declared,
            )
        self._followed = followed
        return followed

    def _has_reached(self, followed: _Followed, sensed: Sensed) -> bool:
        """Return whether the object's middle is surely within the radius, or as near as can be."""
        limits, drone = self._setup.limits, sensed.pose.position
        radius_m, width_m = limits.radius_m, followed.width_m or 0.0
        behind_m = min(_WIDTHS_TO_THE_MIDDLE * width_m, _MOST_TO_THE_MIDDLE * radius_m)
        level_m = math.dist(drone[:2], followed.position[:2]) + behind_m
        drop_m = min(self._setup.start[2] - drone[2], _MOST_DROP * radius_m)
        vertical_m = max(abs(followed.position[2] - drone[2]), drop_m)
        is_sure = math.hypot(level_m, vertical_m) <= _SURE_SHARE * radius_m
        return (
            is_sure
            or math.dist(sensed.camera_pose.position, followed.position) < limits.stop_depth_m
        )

    def _declare(self) -> Finished:
        """Declare, and remember not to do so again at this object unless the pilot does."""
        self._held_at_m.clear()
        if self._followed:
            self._followed = self._followed._replace(is_declared=True)
        return Finished()

    def _step_to(self, followed: _Followed, point: Point, situation: Situation) -> Go:
        """Return a GO with the depth that is left once the drone has drifted to a stop."""
        sensed, rest, stop_m = (
            situation.sensed,
            situation.resting_place,
            self._setup.limits.stop_depth_m,
        )
        covered_m = sensed.depth_of(rest) - sensed.depth_of(sensed.pose.position)
        lead_m = followed.receding_mps * MOVE_S / SLOW_FACTOR
        depth_m = max(sensed.depth_of(followed.position) - covered_m + lead_m, 0.0)
        # At the side of the frame, a depth under the stopping depth can still be a long way.
        if math.dist(rest, followed.position) > stop_m + sensed.camera.mount_m[0]:
            depth_m = max(depth_m, stop_m)
        return Go(point=point, depth_m=round(depth_m, 2))

    def _note(self, text: str, depth_m: float | None = None) -> AssistNote:
        return AssistNote(assist=self._name, text=text, depth_m=depth_m and round(depth_m, 2))
