"""The limits that no reply can exceed, as pure functions.

Positions are north, east and down from the place of take-off.
"""

import math
from collections.abc import Iterable
from typing import Annotated, NamedTuple, Self

from pydantic import Field, StrictFloat, model_validator

from ...core.controller import Setpoint
from ...core.geometry import Pose, wrap_deg
from ...core.record import Record
from .aircraft import Leg, Move, Telemetry, Turn

MARGIN_M = 0.4  # moves end this far inside the height and the range, to leave room for braking
_LATE_STOP_S = 0.5  # a busy computer or a slow link may stop a move this much too late
MAX_SILENCE_S = 3.0  # of the telemetry
MAX_VIDEO_GAP_S = 3.0
_MAX_LEGS = 4  # the controller makes one turn and one move


class SafetyLimits(Record):
    """What a flight may never exceed. The bounds of each field catch a mistyped number."""

    max_height_m: Annotated[StrictFloat, Field(ge=1.6, le=120)]
    max_range_m: Annotated[StrictFloat, Field(ge=1, le=500)]
    max_speed_mps: Annotated[StrictFloat, Field(ge=0.2, le=3)]
    max_step_m: Annotated[StrictFloat, Field(ge=0.3, le=5)]
    max_flight_s: Annotated[int, Field(ge=1, le=1800)] = 180
    max_answer_s: Annotated[StrictFloat, Field(ge=1, le=600)] = (
        60.0  # how long it waits for the pilot
    )
    min_height_m: Annotated[StrictFloat, Field(ge=0.3)]
    take_off_height_m: Annotated[StrictFloat, Field(ge=0.8)]
    take_off_battery_percent: Annotated[int, Field(le=100)] = 50
    landing_battery_percent: Annotated[int, Field(ge=10)] = 25

    @model_validator(mode="after")
    def _leaves_room_to_fly(self) -> Self:
        if not self.min_height_m <= self.take_off_height_m <= self.ceiling_m:
            raise ValueError(
                f"take_off_height_m is {self.take_off_height_m:g}, but must be at least "
                f"min_height_m, and {MARGIN_M:g} m under max_height_m"
            )
        if self.take_off_battery_percent <= self.landing_battery_percent:
            raise ValueError("take_off_battery_percent must be above landing_battery_percent")
        return self

    @property
    def ceiling_m(self) -> float:
        """The greatest height that a move may aim for."""
        return round(self.max_height_m - MARGIN_M, 6)

    @property
    def reach_m(self) -> float:
        """The greatest distance from the start that a move may aim for."""
        return self.max_range_m - MARGIN_M - _LATE_STOP_S * self.max_speed_mps

    def describe(self) -> str:
        """Return the limits as one line for the user."""
        return (
            f"{self.max_height_m:g} m high, {self.max_range_m:g} m from the start, "
            f"{self.max_speed_mps:g} m/s, {self.max_step_m:g} m a step, {self.max_flight_s} s, "
            f"landing at {self.landing_battery_percent}% battery"
        )


class LimitedMove(NamedTuple):
    """What is left of a move inside the limits, and which of them shortened it."""

    move: Move
    met_range: bool
    met_height: bool


def legs_of(setpoints: Iterable[Setpoint], limits: SafetyLimits) -> list[Leg]:
    """Turn timed velocities into turns and moves, which together are one step long at most."""
    legs: list[Leg] = []
    left_m = limits.max_step_m
    for each in (each for each in setpoints if each.duration_s > 0):
        if angle_deg := wrap_deg(each.yaw_rate_dps * each.duration_s):
            legs.append(Turn(angle_deg))
        # The camera looks ahead, so the drone never flies backwards.
        forward_mps, down_mps = max(each.forward_mps, 0.0), each.down_mps
        if left_m > 0 and (speed_mps := math.hypot(forward_mps, down_mps)):
            length_m = min(speed_mps * each.duration_s, left_m)
            legs.append(Move(forward_mps / speed_mps * length_m, down_mps / speed_mps * length_m))
            left_m -= length_m
    return legs[:_MAX_LEGS]


def limit_move(move: Move, now: Telemetry, limits: SafetyLimits) -> LimitedMove:
    """Shorten a move so that it ends inside the limits. No part of it gets longer, or reverses."""
    radius_m = max(limits.reach_m - now.uncertainty_m, 0.0)
    forward_m = min(move.forward_m, _room_ahead_m(now.pose, radius_m))
    room_above_m = max(limits.ceiling_m - now.height_m, 0.0)
    room_below_m = max(now.height_m - limits.min_height_m, 0.0)
    down_m = max(-room_above_m, min(move.down_m, room_below_m))
    return LimitedMove(Move(forward_m, down_m), forward_m < move.forward_m, down_m > move.down_m)


def _room_ahead_m(pose: Pose, radius_m: float) -> float:
    """Return the distance along the heading to the far side of a circle round the start.

    If that line misses the circle, return the distance to where it passes nearest.
    """
    (north_m, east_m, _), yaw = pose.position, math.radians(pose.yaw_deg)
    to_nearest_m = -(north_m * math.cos(yaw) + east_m * math.sin(yaw))
    aside_m = north_m * math.sin(yaw) - east_m * math.cos(yaw)
    return max(to_nearest_m + math.sqrt(max(radius_m**2 - aside_m**2, 0.0)), 0.0)


def reason_to_land(now: Telemetry, video_gap_s: float, limits: SafetyLimits) -> str | None:
    """Return which rule this state breaks, if any. A number that is NaN breaks its rule too."""
    range_m = math.hypot(*now.pose.position[:2]) + now.uncertainty_m
    if not now.silence_s <= MAX_SILENCE_S:
        return f"the link is lost: no telemetry for {MAX_SILENCE_S:g} s"
    if not video_gap_s <= MAX_VIDEO_GAP_S:
        return f"the video is lost: no fresh picture for {MAX_VIDEO_GAP_S:g} s"
    if not now.battery_percent > limits.landing_battery_percent:
        return f"the battery is low: {now.battery_percent:.0f}%"
    if not now.height_m <= limits.max_height_m:
        return f"the drone is {now.height_m:.1f} m high, which is above the height limit"
    if not range_m <= limits.max_range_m:
        return f"the drone may be {range_m:.1f} m from its start, which is past the range limit"
    return None
