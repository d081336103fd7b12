"""Checking what the user's own vehicle returns, so that its mistakes never become a score."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from pydantic import ConfigDict, TypeAdapter, ValidationError

from ..core.camera import Camera
from ..core.episode import Episode, FreeFlight, Start
from ..core.errors import FatalFault, explain
from ..core.geometry import Pose, Vec3
from ..core.log import GroundTruth
from ..core.vehicle import DepthImage, Frame

_TOLERANCE_M = 1.0  # a real hover drifts a little, and a moving target may lag
_FINITE = ConfigDict(allow_inf_nan=False)
_POSE = TypeAdapter(Pose, config=_FINITE)
_RESULTS: dict[str, TypeAdapter[Any]] = {
    "take_off": TypeAdapter(Start),
    "pose": _POSE,
    "contact": TypeAdapter(str | None),
    "unsupported_reasons": TypeAdapter(dict[str, str]),
    "runs_in_real_time": TypeAdapter(bool),
    "target_position": TypeAdapter(Vec3, config=_FINITE),
    "ground_truth": TypeAdapter(GroundTruth),
    "sees_target": TypeAdapter(list[bool]),
}
_OTHER_METHODS = (
    "observe",
    "command",
    "advance",
    "close",
    "reset",
    "pause",
    "depth_m",
    "select_goal",
)


class CheckedVehicle:
    """It has exactly the methods of the vehicle that it wraps, and so the same abilities."""

    def __init__(self, vehicle: Any, name: str, camera: Camera) -> None:
        self._vehicle, self._name, self._camera = vehicle, name, camera
        self._episode: Episode | None = None
        self._now_s = 0.0
        self._frame_poses: dict[str, Pose] = {}
        for method in (*_RESULTS, *_OTHER_METHODS):
            if hasattr(vehicle, method):
                setattr(self, method, getattr(self, f"_{method}", partial(self._call, method)))

    def _call(self, method: str, *arguments: Any) -> Any:
        result = getattr(self._vehicle, method)(*arguments)
        if method not in _RESULTS:
            return result
        return self._validated(method, _RESULTS[method].validate_python, result)

    def _validated(self, method: str, validate: Callable[[Any], Any], result: Any) -> Any:
        try:
            return validate(result)
        except ValidationError as error:
            raise self._fault(method, f"returned {result!r:.80} ({explain(error)})") from None

    def _take_off(self, flight: FreeFlight) -> Any:
        self._episode = None
        return self._call("take_off", flight)

    def _reset(self, episode: Episode) -> None:
        self._call("reset", episode)
        self._episode, self._now_s, self._stage = episode, 0.0, 0
        for drone, start in episode.drones.items():
            position = self._call("pose", drone).position
            self._refuse_gap("reset", f"left {drone}", position, "its start", start.hover.position)

    def _select_goal(self, index: int) -> None:
        self._call("select_goal", index)
        self._stage = index

    def _advance(self, t_s: float) -> None:
        self._call("advance", t_s)
        self._now_s = t_s

    def _observe(self, drones: list[str]) -> list[Frame]:
        frames = self._call("observe", drones)
        is_a_list = isinstance(frames, list | tuple) and len(frames) == len(drones)
        if not (is_a_list and all(isinstance(frame, Frame) for frame in frames)):
            raise self._fault("observe", "must return a list with one Frame for each drone")
        poses = [self._validated("observe", _POSE.validate_python, each.pose) for each in frames]
        self._frame_poses |= zip(drones, poses, strict=True)
        # The copy keeps past frames as they were, if the vehicle draws into one buffer.
        return [Frame(np.array(each.bgr), pose) for each, pose in zip(frames, poses, strict=True)]

    def _depth_m(self, drone: str) -> DepthImage:
        depth_m, shape = np.array(self._call("depth_m", drone), np.float32), self._camera.size_px
        if depth_m.shape != shape[::-1]:
            raise self._fault("depth_m", f"returned the shape {depth_m.shape}, not {shape[::-1]}")
        return depth_m

    def _target_position(self) -> Vec3:
        position: Vec3 = self._call("target_position")
        self._refuse_wrong_target("target_position", position)
        return position

    def _ground_truth(self, drone: str) -> GroundTruth:
        truth: GroundTruth = self._call("ground_truth", drone)
        if truth.target is None:
            raise self._fault("ground_truth", "gave no position for the target")
        self._refuse_wrong_target("ground_truth", truth.target)
        taken_at = self._frame_poses[drone].position
        self._refuse_gap("ground_truth", f"put {drone}", truth.position, "its frame", taken_at)
        return truth

    def _refuse_wrong_target(self, method: str, position: Vec3) -> None:
        if self._episode:
            wanted = self._episode.goals[self._stage].pose_at(self._now_s).position
            self._refuse_gap(method, "put the target", position, "the episode's target", wanted)

    def _refuse_gap(self, method: str, what: str, found: Vec3, other: str, wanted: Vec3) -> None:
        if math.dist(found, wanted) > _TOLERANCE_M:
            found_at, wanted_at = ("({:.1f}, {:.1f}, {:.1f})".format(*p) for p in (found, wanted))
            raise self._fault(
                method, f"{what} at {found_at}, but {other} is at {wanted_at} (north, east, down)"
            )

    def _fault(self, method: str, mistake: str) -> FatalFault:
        return FatalFault(f"{self._name}: {method} {mistake}")
