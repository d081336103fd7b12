"""Measuring the spot that a pilot points at, from the video and the odometry alone.

Flying straight at a thing gives no triangulation, but the thing grows. If it looks `g` times as
large as when the drone was `a` metres further back, its distance is `a / (g - 1)`.
"""

import math
from collections import deque

import cv2
import numpy as np

from ...core.geometry import (
    Point,
    Pose,
    Vec3,
    add,
    axes,
    dot,
    heading_deg,
    scaled,
    subtract,
)
from .growth import FOCAL_PX, VideoFrame, distances_m
from .protocols import Sensed, Spot

_KEPT_FRAMES = 24
_STILL_M = 0.02  # of a drone that hovers, only the newest two frames are kept
_BASELINES_M = (1.0, 1.7, 2.5)  # how much further back the compared frames were taken
_LEAST_BASELINE_M = 0.8
# The video does not show where an object ends, so each is taken to be as wide as a car.
_ASSUMED_WIDTH_M = 1.8
_TRUSTED_M = 7.0  # how far the drone may fly on an earlier measurement, by odometry alone


class ParallaxRangefinder:
    """Keeps the last seconds of one drone's video, and measures by how much things grew in it."""

    def __init__(self, ground_z: float) -> None:
        self._ground_z = ground_z
        self._frames: deque[tuple[float, VideoFrame]] = deque(maxlen=_KEPT_FRAMES)
        self._measured: deque[tuple[Spot, Vec3]] = deque(maxlen=16)  # and where from

    def add(self, sensed: Sensed) -> None:
        """Keep a frame of the video."""
        frames, frame = self._frames, _frame_of(sensed)
        last_two = [frames[index][1].pose.position for index in range(-min(2, len(frames)), 0)]
        if [math.dist(each, frame.pose.position) < _STILL_M for each in last_two] == [True, True]:
            frames.pop()
        frames.append((sensed.t_s, frame))

    def measure(self, sensed: Sensed, point: Point) -> Spot | None:
        """Measure the nearest surface around an image point, if it has grown enough to tell."""
        eye = sensed.camera_pose.position
        north, east, down = way = subtract(sensed.position_at(point, 1.0), eye)
        pitch_deg = math.degrees(math.atan2(-down, math.hypot(north, east)))
        gaze = Pose(eye, heading_deg((0, 0, 0), way), pitch_deg)
        forward, newest = axes(gaze)[0], _frame_of(sensed)
        if not (earlier := self._frames_behind(sensed, forward)):
            return None
        found_m = distances_m(gaze, newest, list(earlier.values()), max(earlier), self._ground_z)
        if not found_m:
            return None
        spot = Spot(add(eye, scaled(forward, min(found_m))), _ASSUMED_WIDTH_M)
        self._measured.append((spot, eye))
        return spot

    def find_again(self, sensed: Sensed, position: Vec3, within_m: float) -> Spot | None:
        """Measure towards a place. Failing that, go by a recent measurement of it."""
        point, eye = sensed.point_of(position), sensed.camera_pose.position
        spot = self.measure(sensed, point) if point else None
        if spot and math.dist(spot.position, position) <= within_m:
            return spot
        trusted = (
            each for each, made_at in self._measured if math.dist(made_at, eye) <= _TRUSTED_M
        )
        return next((each for each in trusted if each.position == position), None)

    def _frames_behind(self, sensed: Sensed, forward: Vec3) -> dict[float, VideoFrame]:
        """Return some earlier frames, by how much further back they were taken."""
        behind = {
            dot(subtract(sensed.camera_pose.position, frame.pose.position), forward): frame
            for t_s, frame in self._frames
            if t_s < sensed.t_s
        }
        usable_m = np.array([each for each in behind if each >= _LEAST_BASELINE_M])
        if not len(usable_m):
            return {}
        chosen_m = (float(usable_m[np.abs(usable_m - wanted).argmin()]) for wanted in _BASELINES_M)
        return {each: behind[each] for each in chosen_m}


def _frame_of(sensed: Sensed) -> VideoFrame:
    """Return a frame that is shrunk to about the resolution at which it is compared."""
    factor = max(1, int(sensed.camera.focal_px / FOCAL_PX))
    bgr = cv2.resize(sensed.bgr, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)
    return VideoFrame(
        np.asarray(bgr, np.uint8), sensed.camera_pose, sensed.camera.focal_px / factor
    )
