"""What an assist is given, and what it returns."""

import math
from functools import cached_property
from typing import NamedTuple, Protocol

from ...core.actions import Action
from ...core.camera import Camera
from ...core.episode import Limits
from ...core.geometry import POINT_SCALE, Point, Pose, Vec3, to_body, to_world
from ...core.log import AssistNote
from ...core.pictures import Image
from ...core.vehicle import DepthImage
from .cloud import Cloud


class Setup(NamedTuple):
    """What an assist knows about its drone before the flight."""

    camera: Camera
    limits: Limits
    start: Vec3  # on the ground
    goals: int = 1
    has_shield: bool = False


class Sensed:
    """One frame, with the odometry and the depths of the same instant."""

    def __init__(
        self, t_s: float, bgr: Image, pose: Pose, depth_m: DepthImage | None, camera: Camera
    ) -> None:
        self.t_s, self.bgr, self.pose, self.camera = t_s, bgr, pose, camera
        self.camera_pose = camera.pose(pose)
        self._depth_m = depth_m

    @cached_property
    def cloud(self) -> Cloud:
        """The surfaces that the depth camera sees."""
        assert self._depth_m is not None
        return Cloud.of(self._depth_m, self.camera, self.camera_pose)

    def position_at(self, point: Point, depth_m: float) -> Vec3:
        """Return the place in the world that lies at an image point, at this depth."""
        return to_world(self.camera_pose, self.camera.back_project(point, depth_m))

    def depth_of(self, position: Vec3) -> float:
        """Return the depth of a place along the optical axis."""
        return to_body(self.camera_pose, position)[0]

    def depth_at(self, point: Point) -> float:
        """Return the depth at an image point. Without a depth camera it is infinite."""
        if self._depth_m is None:
            return math.inf
        sides_px = zip(point, self.camera.size_px, strict=True)
        column, row = (
            min(int(at / POINT_SCALE * side_px), side_px - 1) for at, side_px in sides_px
        )
        return float(self._depth_m[row, column])

    def point_of(self, position: Vec3) -> Point | None:
        """Return the image point of a place, or None if the place is outside the frame."""
        ahead = to_body(self.camera_pose, position)
        if ahead[0] <= 0:
            return None
        point = self.camera.project(ahead)
        return point if all(0 <= value <= POINT_SCALE for value in point) else None


class Situation(NamedTuple):
    """Where things stand when a pilot's answer arrives."""

    sensed: Sensed  # what the pilot was asked about
    pose: Pose  # of the drone now
    resting_place: Vec3  # where the drone would stop, if it were told to now


class Assist(Protocol):
    """One assist of one drone."""

    def revise(self, action: Action, situation: Situation) -> tuple[Action, AssistNote | None]:
        """Return the action to fly in place of this one, and what the pilot is to be told."""


class Spot(NamedTuple):
    """A measured place on some surface."""

    position: Vec3
    object_width_m: float | None  # of the object that it is on; None for open ground


class Rangefinder(Protocol):
    """A way to measure how far away things are. A method returns None if it does not know."""

    def measure(self, sensed: Sensed, point: Point) -> Spot | None:
        """Measure the object at or just beside an image point, or else the ground there."""

    def find_again(self, sensed: Sensed, position: Vec3, within_m: float) -> Spot | None:
        """Measure the object that was last at this place, and has moved at most so far."""
